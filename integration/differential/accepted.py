"""Where Skep means to differ from Hive 4.1. Each pattern is searched for in the report of a difference."""

import re

ACCEPTED = {
    r"^array_(append|remove)\(": "Hive appends nothing to an empty array, and removes nothing from a text table's",
    r"^map\(.*Hive '\{null:": "a map has no NULL key",
    r"BETWEEN .* gives False, Hive None": "beyond one bound, a value is outside whatever the other is",
    r"(<=>|DISTINCT FROM) .* Hive None": "null-safe equality is never NULL",
    r"^(CASE|if|coalesce|nvl|array|struct)\b.*`(vc|ch)`": "a number or time beside CHAR or VARCHAR is not cut to fit",
    r"^mask_.*= -(128|32768|2147483648)$": "Hive's masks overflow on the least value of a type",
    r"^trunc\(.*(e\+19|1234567890123456789)": "Hive's trunc overflows 64 bits",
    r"^`\w+` - `\w+`.*ts = '19[0-6].*\.\d+'": "Hive's difference of times is a second off before 1970",
    r"^chr\(.*Hive ''": "Hive's chr takes the sign from the low 16 bits",
    r"^`m`\[`.*Hive None": "Hive finds no key of a text table's map by another of its columns",
    r"`da`.*casting between .* is prohibited": "a date is no more comparable with a number than a timestamp is",
    r"^nullif\(.*Hive None": "nullif compares as = does; Hive first cuts the second value to the first's type",
    r"^(least|greatest)\(.*`(s|s2|st|vc|ch)`.*Skep gives None": "text that does not convert is NULL, as for <",
    r"^b?round\(`(ti|si|i|bi)`.*Skep gives None": "a rounded integer that does not fit is NULL",
    r"^conv\(.*Skep gives None, Hive '0'": "empty text is no number, as Hive itself says of a constant",
    r"^murmur_hash\(`(de|wide|ts|bin)`": "Hive hashes an internal buffer of these types",
    r"^hash\(`ts`": "Hive hashes a timestamp in the server's zone",
}


def is_accepted(report: str) -> bool:
    return any(re.search(pattern, report, re.DOTALL) for pattern in ACCEPTED)
