"""Finds email addresses, phone numbers, card numbers and IBANs."""

import re
from collections.abc import Iterator

from stdnum import iban, luhn

from memories.guard.screening import Match, Processor

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@((?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24})\b")
CARD = re.compile(r"(?<![\w.-])[2-6]\d{3}(?:[ -]?\d){9,15}(?![\w-]|\.\d)")
IBAN = re.compile(r"\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]){11,30}\b")
SEVEN_DIGITS = re.compile(r"\d(?:[ ().-]{0,2}\d){6}")
# A number without a country code counts only when it is written as North Americans write one.
NATIONAL_FORM = re.compile(r"\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}")


def find_personal_data(text: str) -> Iterator[Match]:
    if "@" in text:
        yield from (Match("Email address", *found.span()) for found in EMAIL.finditer(text))
    for found in IBAN.finditer(text):
        # Capitals that follow the number look like more of it.
        length = next((n for n in range(len(found[0]), 14, -1) if iban.is_valid(found[0][:n], check_country=False)), 0)
        if length:
            yield Match("IBAN", found.start(), found.start() + len(found[0][:length].rstrip()))
    if SEVEN_DIGITS.search(text):
        from phonenumbers import PhoneNumberMatcher

        for found in CARD.finditer(text):
            if luhn.is_valid(re.sub(r"\D", "", found[0])):
                yield Match("Card number", *found.span())
        for number in PhoneNumberMatcher(text, "US"):
            if "+" in number.raw_string or NATIONAL_FORM.search(number.raw_string):
                yield Match("Phone number", number.start, number.end)


processor = Processor("personal_data", find_personal_data)
