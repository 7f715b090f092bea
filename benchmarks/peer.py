"""Runs one peer for benchmarks/peers.py, in the peer's own environment: python peer.py NAME FOLDER

FOLDER holds corpus.json and the embedding model. Once it has stored the corpus, it prints a line. Then it answers each
line of JSON, which is a search, with a line of JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Finder = Callable[[str, int], list[str]]


def mempalace(conversation: dict[str, Any], store: Path, folder: Path) -> Finder:
    from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2
    from mempalace.palace import get_collection
    from mempalace.searcher import search_memories

    ONNXMiniLM_L6_V2.DOWNLOAD_PATH = folder
    drawers = get_collection(str(store))
    for turn in conversation["turns"]:
        place = {"wing": "chat", "room": turn["session"], "source_file": turn["id"]}
        drawers.add(ids=[turn["id"]], documents=[f"{turn['speaker']}: {turn['text']}"], metadatas=[place])
    return lambda query, limit: [
        hit["drawer_id"] for hit in search_memories(query, str(store), n_results=limit)["results"]
    ]


def mem0(conversation: dict[str, Any], store: Path, folder: Path) -> Finder:
    from fastembed import SparseTextEmbedding, TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from mem0 import Memory
    from mem0.embeddings import fastembed
    from spacy.lang.en.stop_words import STOP_WORDS

    model, files = f"local/{store.name}", str(folder / "onnx")
    TextEmbedding.add_custom_model(model, PoolingType.MEAN, True, ModelSource(hf=model), 384, model_file="model.onnx")
    fastembed.TextEmbedding = lambda model_name: TextEmbedding(model_name, specific_model_path=files)
    memory = Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": model, "embedding_dims": 384}},
            "vector_store": {"provider": "qdrant", "config": {"path": str(store), "embedding_model_dims": 384}},
            "llm": {"provider": "openai", "config": {"api_key": "never-called"}},
            "history_db_path": str(store / "history.db"),
        }
    )
    # Its BM25 would download a list of stop words, and turn itself off without one.
    memory.vector_store._bm25_encoder = SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=files, stopwords=STOP_WORDS
    )
    for turn in conversation["turns"]:
        memory.add(f"{turn['speaker']}: {turn['text']}", user_id="chat", metadata={"turn": turn["id"]}, infer=False)
    return lambda query, limit: [
        hit["metadata"]["turn"] for hit in memory.search(query, top_k=limit, filters={"user_id": "chat"})["results"]
    ]


def main(name: str, folder: Path) -> None:
    # The peers print to stdout too.
    answers, sys.stdout = sys.stdout, sys.stderr
    load, finders = {"mem0": mem0, "MemPalace": mempalace}[name], {}
    for number, conversation in enumerate(json.loads((folder / "corpus.json").read_text())):
        (store := folder / f"{name}-{number}").mkdir()
        finders[conversation["id"]] = load(conversation, store, folder)
    print("ready", file=answers, flush=True)
    for conversation_id, query, limit in map(json.loads, sys.stdin):
        began = time.perf_counter()
        found = finders[conversation_id](query, limit)
        print(json.dumps([found, (time.perf_counter() - began) * 1000]), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
