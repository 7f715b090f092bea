"""Tells text that is plainly not in English, which an English model cannot compare by meaning."""

import re

from memories.index.english import STOP_WORDS
from memories.index.terms import fold

LAST_LATIN = "\u024f"
# The commonest words of German, Spanish, French, Italian, Portuguese and Dutch that English lacks, without accents.
_FOREIGN_WORDS = frozenset(
    """
    ich bin ist sind und nicht ein eine einen der das dem mit fur auf gegen mein meine wir habe bitte zu von
    el la los las una un es soy estoy esta que de del por para con mi mis tengo pero y en al ya se muy hasta favor
    je suis est et le les des du une pas pour avec mon ma nous vous aux au dans ai
    il sono che di non gli della mio mia ho sou nao uma um meu minha tenho eu com em ik het een niet van mijn voor
    """.split()  # noqa: SIM905
)


def is_foreign(text: str) -> bool:
    letters = [] if text.isascii() else [character for character in text if character.isalpha()]
    if 2 * sum(letter > LAST_LATIN for letter in letters) > len(letters):
        return True
    found = re.findall(r"[a-z]+", fold(text))
    foreign = sum(word in _FOREIGN_WORDS for word in found)
    return foreign > sum(word in STOP_WORDS for word in found) and foreign >= min(2, len(found) / 4)
