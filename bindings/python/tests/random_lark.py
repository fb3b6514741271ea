"""Random Lark grammars over a few characters, which between them use every supported construct."""

import random
from dataclasses import dataclass, field

CHARACTERS = 'abA1 ,\n"\\é'

STRINGS = [
    *'"a" "a" "b" "b" "ab" "ba" "aa" "1" "," "a"i "Ab"i "é" "a".."b" "0".."9" "A".."b"'.split(),
    *r'"\n" "\"" "\\" "\x61" "\u00e9" "\U00000062" "\a" "\x2c".."\x31"'.split(),
    *['" "', '"a "', '" ,"'],
]
CLASSES = [*"aaabbb1A,é.", *r'[ab] [ab] [^a] [a-z] \w \W \d \s \S \n \\ \x61 \u00e9 \" [^\\"]'.split(), "[ ,]"]
ASSERTIONS = r"\b \B ^ $ \A \Z (?=a) (?!a) (?!ab) (?=.b) (?=[ab]*1) (?<=a) (?<!a) (?<!ab) (?<=\s) (?!b(?!a))".split()
COUNTS = ["?", "*", "+", "+", "{2}", "{1,2}", "{2,}", "??", "*?", "+?", "{1,3}?", "{1,16}"]
COMMON = """DIGIT HEXDIGIT INT SIGNED_INT DECIMAL FLOAT SIGNED_FLOAT NUMBER SIGNED_NUMBER ESCAPED_STRING LCASE_LETTER
    UCASE_LETTER LETTER WORD CNAME WS_INLINE WS CR LF NEWLINE SH_COMMENT CPP_COMMENT C_COMMENT SQL_COMMENT""".split()
IGNORED = ['" "', '" "', "/ +/", r"/\s/", '"," | " "', r"/,[^\n]*/", '" " "b"?', "/ (?!a)/", '"a"']


@dataclass
class Writer:
    """Writes one file. It remembers the names that an expression may use."""

    rng: random.Random
    rules: list[str]
    terminals: list[str] = field(default_factory=list)
    templates: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pattern(self, depth: int) -> str:
        if depth == 0:
            return self.rng.choice(CLASSES) + (self.rng.choice(COUNTS) if self.chance(0.4) else "")
        left, right = self.pattern(depth - 1), self.pattern(self.rng.randrange(depth))
        count, assertion, one = map(self.rng.choice, (COUNTS, ASSERTIONS, CLASSES))
        joined = [left + right, one + left, f"{left}|{right}", f"{one}({left}|{right})", f"{one}({left}){count}"]
        return self.rng.choice([*joined, f"(?:{left}|){count}{one}", left + assertion, assertion + left])

    def literal(self) -> str:
        if self.chance(0.6):
            return self.rng.choice(STRINGS)
        pattern = self.pattern(self.rng.randrange(3))
        flags = self.rng.choice(["i", "s", "m", "x", "u", "ims"]) if self.chance(0.2) else ""
        return f"/{pattern}/{flags}"

    def value(self, in_rule: bool) -> str:
        if in_rule and self.templates and self.chance(0.2):
            return f"{self.rng.choice(self.templates)}{{{self.value(True)}, {self.value(True)}}}"
        names = self.terminals + self.rules if in_rule else self.terminals
        return self.rng.choice(names) if names and self.chance(0.5) else self.literal()

    def item(self, in_rule: bool, depth: int) -> str:
        item = self.value(in_rule)
        if depth and self.chance(0.2):
            item = self.rng.choice(["({})", "({})", "[{}]"]).format(self.body(in_rule, depth - 1))
        return item + (self.rng.choice(["?", "*", "+", "+", "~2", "~0..2", " ~ 1..3"]) if self.chance(0.25) else "")

    def body(self, in_rule: bool, depth: int = 1, aliases: bool = False) -> str:
        def alternative() -> str:
            items = [self.item(in_rule, depth) for _ in range(self.rng.choice([0, *[1] * 9, *[2] * 7, 3, 3]))]
            alias = " -> alias" if aliases and self.chance(0.1) else ""
            return self.rng.choice([" ", " ", " ", " \\\n  "]).join(items) + alias

        bar = self.rng.choice([" | ", " | ", "\n  | ", " // note\n\n  # note\n  | "])
        return bar.join(alternative() for _ in range(self.rng.choice([1, 1, 2, 2, 3])))

    def define(self, name: str) -> None:
        in_rule = name.islower()
        prefix = self.rng.choice(["", "", "?", "!", "!?"]) if in_rule and name[0] != "_" else ""
        priority = self.rng.choice(["", "", "", ".2", ".-1"])
        self.lines.append(f"{prefix}{name}{priority}: {self.body(in_rule, aliases=in_rule and name[0] != '_')}")

    def import_common(self) -> None:
        one, other = self.rng.sample(COMMON, 2)
        forms = [
            (f"common.{one}", [one]),
            (f"common ({one}, {other})", [one, other]),
            (f"common.{one} -> RENAMED", ["RENAMED"]),
            ("unicode.WS_INLINE", ["WS_INLINE"]),
        ]
        form, names = self.rng.choice(forms)
        self.lines.append(f"%import {form}")
        self.terminals += names

    def change(self, name: str) -> None:
        terminals = self.terminals
        if name.isupper():  # a terminal may not contain itself
            self.terminals = []
        self.lines.append(f"{self.rng.choice(['%override', '%extend'])} {name}: {self.body(name.islower())}")
        self.terminals = terminals


def random_grammar(rng: random.Random) -> tuple[str, str, str]:
    """A grammar, its start rule, and the text of `library.lark` beside it."""
    library = Writer(rng, [])
    for name, known in [("PIECE", library.terminals), ("SHARED", library.terminals), ("helper", library.rules)]:
        library.define(name)
        known.append(name)
    library.define("shared")
    library.lines.append('%ignore "b"')

    start = rng.choice(["start", "start", "main"])
    own_rules = [start, *rng.sample(["one", "two", "_three"], rng.randrange(3))]
    writer = Writer(rng, list(own_rules))
    if writer.chance(0.3):
        writer.import_common()
    if writer.chance(0.2):
        writer.lines += [f"%import {rng.choice(['', '.'])}library (shared, SHARED)"]
        writer.rules.append("shared")
        writer.terminals.append("SHARED")
    for name in rng.sample(["ONE", "TWO", "_THREE"], rng.randrange(3)):
        writer.define(name)
        writer.terminals.append(name)
    if writer.chance(0.25):
        inside = Writer(rng, ["x", "y", "x", "y"], writer.terminals)
        writer.lines.append(f"pair{{x, y}}: {inside.body(True)}{rng.choice(['', ' | pair{y, x} x'])}")
        writer.templates.append("pair")
    for name in own_rules:
        writer.define(name)
    if writer.chance(0.3):
        writer.change(rng.choice(writer.rules + writer.terminals))
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        writer.lines.append(f"%ignore {rng.choice(IGNORED + writer.terminals[:1])}")
    return "\n".join(writer.lines), start, "\n".join(library.lines)


RIVALS = [
    *'"a" "a" "b" "ab" "aa" "1" "," "A"i "ab"i /a+/ /[ab]+/ /[a-z]+/i /[ab]/ /[a1]/ /ab?/ /a|ab/ /1+(,1)?/'.split(),
    *r'/b\b/ /(?<!a)b/ /[ab1]+/ /".*?"/ /(a|b)1?\1/ /(?P<q>a*)b(?P=q)/ /(?>a|ab)b?/ /(ab?)++1/ /(?>a+1?a)/'.split(),
]


def conflicting_grammar(rng: random.Random) -> tuple[str, str, str]:
    """A small grammar whose terminals compete in the lexer, and whose rules in the parser."""
    rules = ["start", *rng.sample(["one", "two"], rng.randrange(3))]
    names = rng.sample(["ONE", "TWO"], rng.randrange(3))
    symbols = rules + names + 2 * rng.sample(RIVALS, 3)
    counts = [*[""] * 30, "?", "?", "*", "+", "+", "~2", "~0..51"]

    def alternative() -> str:
        return " ".join(
            rng.choice(symbols) + rng.choice(counts) for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 2, 3, 3]))
        )

    def priority() -> str:
        return rng.choice(["", "", "", ".2", ".-1"])

    lines = [f"{rule}{priority()}: " + " | ".join(alternative() for _ in range(rng.randint(1, 3))) for rule in rules]
    lines += [f"{name}{priority()}: {rng.choice(RIVALS)}" for name in names]
    lines += [f"%ignore {ignored}" for ignored in rng.sample(IGNORED, rng.randrange(2))]
    return "\n".join(lines), "start", ""
