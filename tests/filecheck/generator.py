"""Seeded cases over the whole language and every flag: checks are derived from a random input, and then bent.

    python -m tests.filecheck.generator FIRST STOP

compares seeds FIRST to STOP - 1 with LLVM's FileCheck 22: the exit code, and all of standard error.
"""

import collections
import random
import re
import shlex
import shutil
import sys
import tempfile

from tests.filecheck.harness import Case, difference, llvm, ours

words = str.split
WORDS = words("a b ab ba aa abc Ab AB x y foo bar Foo foobar add mov r1 r2 r10 %0 %1 v_0 é")
SIGNS = [*".,:;()[]{}*+?|^$\\-_=\"'#@", "[[", "]]", "{{", "}}", "\0", "\udcff"]
GAPS = [" "] * 12 + ["", "", "", "  ", "\t", " \t ", ", "]
NUMBERS = [0, 1, 2, 3, 5, 7, 8, 10, 15, 16, 28, 255, 288, 4096, 2**31, 2**63 - 1, 2**63, 2**64 - 1, 2**64, 10**30]
FORMATS = words("%u %d %x %X %#x %#X %.2u %.3d %.4x %#.4X %.2 %")
CLASSES = words("alnum alpha blank cntrl digit graph lower print punct space upper xdigit")
ATOMS = [
    *words(r"a a a b b x o r A 0 1 . . . [ab] [^a] [^x] [a-z] [0-9] [A-Z0-9] []a] [^]a] [a-] [-a] [\d] \d \w \. \["),
    *words(r"[[.a.]-c] [[=a=]] [[.space.]] [[.newline.]] [[.hyphen.]0] [!--] () ab foo \\ { ] , [é]"),
    *(" ", "[^ ]"),
]
REPEATS = words("* * + + ? ? {2} {0,2} {1,3} {2,} {0,} {1} {0} {0,1}")
LOOSE = [".*", ".+", "[^ ]+", "[^ ]*", "[[:alnum:]_%]+", "[[:graph:]]+", "(.|[[:space:]])*", "[^,]*", ".*.*", "(..?)+"]
# `<`, `>` and `!` are left out: after them a numeric block would be a bound, which LLVM does not have.
NOISE = [*"[]{}()#%,:=+-*?|^$\\.@_ \t\r019axXN", "[[", "]]", "{{", "}}", "[[#", "[:", ":]", "[.", "==", "0x", "@LINE"]
ODD_SUFFIXES = [
    *words("_NEXT: _NOT: -NOT-DAG: -NEXT-NOT: -COUNT-0: -COUNT-: -COUNT-2x: -COUNT--1: -COUNT-99999999999: _COUNT-2:"),
    *words("-COUNT-99999999999999999999: -COUNT-02: _COUNT-x: -next: -NEXTT: {LITERAL {}: {LITERAL,}: -LABEL-NOT: -:"),
    *("{ LITERAL , LITERAL }:", " :", "", "-DAG{LITERAL}:", "-EMPTY{LITERAL}:", "_DAG-NOT:", "-EMPTY:"),
]
# For listings: each value, with expressions that match it most of which make templates.
VALUES = {
    "%a": words("%.* %.* %.+ %[a-z]+ .* [^,]* %a %a? %(a|ab) %[^,]+|x.* (%a)? %|%a|a"),
    "%a.b": words(r"%.* %.* .* %[a-z.]+ %a\.b .*b %.+\..* [^,]+"),
    "%1": words("%.* %.* %[0-9]+ %[0-9]* .? .+ %?[0-9]{1,2}()"),
    "12": words("[0-9]+ [0-9]* .* 1.* .*2 1?[0-9] [0-9]+[0-9] 1|12|128 1(2|28)? (1|21)(22)?2"),
    ".L1_2": words(r"\.?L[0-9]+_[0-9]+ .*_.* .L.* [^@]+"),
    "a ##": words(".*#+ .*# .* a.#*"),
    "[[": words(r"\[\[ .. \[+"),
    "{": words(r"\{ [{] [{]+ \{? .* . \{|^b \{$"),
    "%s": words("%s %.* .*"),
}
LINE_STARTS = ["", "", "", "", "{{^}}", "{{^ ?}}", "{{^ ?}}", "{{(^|a) *}}"]
LINE_ENDS = ["", "{{$}}", "{{$}}", "{{( #.*)?$}}", "{{.*$}}", "{{$|b}}", "{{(b$)?}}", "[[G:.?$]]", r"{{\{?$}}"]
LISTING_WORDS = [*words("a a b add add = % %% [ ] ( ) { } %(A)s :"), *VALUES, *VALUES]
SWITCHES = {
    "strict-whitespace": 0.12,
    "match-full-lines": 0.12,
    "ignore-case": 0.12,
    "enable-var-scope": 0.2,
    "allow-deprecated-dag-overlap": 0.1,
    "allow-empty": 0.2,
    "allow-unused-prefixes": 0.3,
    "v": 0.15,
    "vv": 0.3,
    "color": 0.04,
}


def generate(seed):
    maker = Maker(seed)
    return {0: maker.regex_case, 1: maker.listing_case}.get(seed % 4, maker.file_case)()


def to_bytes(text):
    return text.encode(errors="surrogateescape")


def escape(text):
    return re.sub(r"[][\\.*+?(){}|^$]", r"\\\g<0>", text)


def written(value, number_format):
    """A value as a format writes it."""
    prefixed, precision, kind = re.fullmatch(r"%(#?)\.?(\d*)(\w?)", number_format).groups()
    digits = format(abs(value), kind if kind in ("x", "X") else "d").zfill(int(precision or 0))
    return "-" * (value < 0) + "0x" * len(prefixed) + digits


class Maker:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.flags = [name for name, odds in SWITCHES.items() if self.chance(odds)]
        self.bend = self.pick([0, 0, 0.02, 0.05, 0.2])
        self.formats = {}  # of each token that is a number, with its value
        self.strings = {}
        self.numbers = {}
        self.line = 1
        self.args = []

    def chance(self, odds):
        return self.random.random() < odds

    def bent(self):
        return self.chance(self.bend)

    def some(self, make, least, most):
        return [make() for _ in range(self.random.randint(least, most))]

    def token(self):
        if self.chance(0.3):
            number_format = self.pick(FORMATS + ["%u"] * 6)
            value = self.pick(NUMBERS) * (-1 if number_format.endswith("d") and self.chance(0.6) else 1)
            self.formats[written(value, number_format)] = number_format, value
            return written(value, number_format)
        return self.pick(SIGNS if self.chance(0.1) else WORDS)

    def input_line(self):
        """Tokens and the gaps between them, in turns."""
        parts = [part for _ in range(self.pick([0, 1, 2, 3, 3, 4, 6])) for part in (self.token(), self.pick(GAPS))]
        return parts if self.chance(0.1) else parts[:-1]

    def regex(self, depth=0):
        branches = self.some(lambda: "".join(self.some(lambda: self.item(depth), 1, 3)), 1, self.pick([1, 1, 2, 3]))
        return "|".join(branches)

    def item(self, depth):
        if self.chance(0.08):
            return self.pick(["^", "$", "[[:<:]]", "[[:>:]]"])
        if depth < 2 and self.chance(0.25):
            atom = f"({self.regex(depth + 1)})"
        else:
            atom = f"[{'^' * self.chance(0.2)}[:{self.pick(CLASSES)}:]]" if self.chance(0.1) else self.pick(ATOMS)
        return atom + (self.pick(REPEATS) if self.chance(0.5) else "")

    def regex_for(self, text):
        """An expression that is likely to match the text."""
        exact = escape(text) or "()"
        choices = [
            self.pick(LOOSE),
            ".*",
            f"{exact}|{self.regex()}",
            f"{escape(text[:1]) or 'x'}|{exact}",
            f"({exact})+",
        ]
        choices += [f"({self.regex()})?{exact}", f"[[:<:]]{exact}", f"(.{{{len(to_bytes(text))}}})", f"({exact})\\1?"]
        return self.regex() if self.bent() else self.pick(choices)

    def expression(self, value, depth=0):
        """An expression with this value."""
        other = self.pick([1, 2, 3, 16, -2, 2**64])
        if depth > 2 or self.chance(0.3):
            return "-" * (value < 0) + self.pick(["{}", "{}", "0x{:x}", "0X{:X}", "0{:o}", "0b{:b}"]).format(abs(value))
        if self.chance(0.5):
            name, (known, _) = self.pick([*self.numbers.items(), ("@LINE", (self.line, ""))])
            sign = self.pick(["+", " + ", "-", " - "])
            return name if known == value else name + sign + self.expression((value - known) * (-1) ** ("-" in sign), 9)
        shape, left, right = self.pick(
            [
                ("add({}, {})", value - other, other),
                ("sub({},{})", value + other, other),
                ("mul ({}, {})", value, 1),
                ("div({}, {})", value * other + (abs(other) > 1 and value * other > 0), 0 if self.bent() else other),
                ("min({}, {})", value + abs(other), value),
                ("max( {} , {} )", value, value - abs(other)),
                ("({} - ({}))", value + other, other),
                ("{}+({})", value - other, other),
            ]
        )
        return shape.format(self.expression(left, depth + 1), self.expression(right, depth + 1))

    def numeric_block(self, token, defined):
        number_format, value = self.formats[token]
        number_format = self.pick(FORMATS) if self.bent() else number_format
        space = self.pick(["", "", " "])
        parts = [f"{number_format},"] * (number_format != "%u" or self.chance(0.6))
        if self.chance(0.5):
            name = self.pick(["N", "M", "$G"]) + ("" if self.bent() else str(FORMATS.index(number_format)))
            parts.append(f"{name}{space}:")
            defined[name] = value, number_format
        if self.chance(0.5):
            parts += ["=="] * self.chance(0.2) + [self.expression(value + self.bent())]
        return f"[[#{space}{space.join(parts)}{space}]]"

    def piece(self, token, defined, variables):
        if self.bent():
            return self.pick([self.token(), token.swapcase(), "", "[[U]]", "[[#U2]]", "[[@LINE-1]]", "[[#-1]]"])
        if not token.strip() and self.chance(0.95):
            return token
        if variables and token in self.formats and self.chance(0.7):
            return self.numeric_block(token, defined)
        known = [name for name, value in self.strings.items() if value == token]
        if variables and known and self.chance(0.7):
            return f"[[{self.pick(known)}]]"
        if variables and self.chance(0.2):
            name = self.pick(["A", "B", "C_1", "$D"])
            self.strings[name] = token
            return f"[[{name}:{self.regex_for(token)}]]"
        if self.chance(0.2):
            return "{{" + self.regex_for(token) + "}}"
        return "{{(" + escape(token) + ")}}" if token in ("[[", "{{", "[", "{") else token

    def pattern(self, tokens, variables=True):
        defined = {}
        text = "".join(self.piece(token, defined, variables) for token in tokens)
        self.numbers |= defined
        return self.mutated(text) if self.bent() else text

    def mutated(self, text):
        for _ in range(self.pick([1, 1, 2, 3])):
            at = self.random.randint(0, len(text))
            text = text[:at] + (self.pick(NOISE) if self.chance(0.7) else "") + text[at + self.pick([0, 0, 1, 2]) :]
        return text

    def part_of(self, tokens):
        if "match-full-lines" in self.flags or len(tokens) < 2 or self.chance(0.4):
            return tokens
        start = self.random.randrange(0, len(tokens), 2)
        return tokens[start : self.random.randint(start + 1, len(tokens))]

    def directives(self, lines):
        """Pairs of a suffix and its tokens that mostly fit the input."""
        index, previous = 0, None
        while index < len(lines):
            tokens = lines[index]
            adjacent = previous == index - 1
            previous, index = index, index + 1
            if self.chance(0.15):
                yield (
                    "-NOT",
                    self.pick([["absent"], ["absent"], [self.token()], self.part_of(self.pick(lines)) or ["z"]]),
                )
            if adjacent and not tokens:
                yield "-EMPTY", []
            elif not tokens or self.chance(0.15):
                previous = None
            elif self.chance(0.2):
                group = [self.part_of(line) for line in lines[index - 1 : index + self.pick([0, 1, 2, 3])] if line]
                index += len(group) - 1
                group += [[self.pick(group)[0]]] * self.pick([0, 0, 1, 2])
                yield from (("-DAG", line) for line in self.random.sample(group, len(group)))
                previous = None
            elif self.chance(0.1):
                yield (
                    f"-COUNT-{max(1, sum(line.count(tokens[0]) for line in lines[index - 1 : index + 2]))}",
                    tokens[:1],
                )
            elif len(tokens) > 2 and self.chance(0.2):
                yield self.pick(["", "-LABEL"]), tokens[:1]
                yield "-SAME", tokens[2:]
            else:
                yield "-NEXT" if adjacent and self.chance(0.6) else self.pick(["", "", "-LABEL"]), self.part_of(tokens)

    def check_line(self, prefixes, suffix, tokens):
        if self.bent():
            suffix = self.pick(["", "-NEXT", "-SAME", "-NOT", "-DAG", "-LABEL", "-COUNT-2"])
        if self.chance(0.05):
            suffix, body = suffix + "{LITERAL}", "".join(tokens)
        else:
            body = self.pattern(tokens, variables=suffix not in ("-LABEL", "-NOT") or self.chance(0.1))
        suffix = self.pick(ODD_SUFFIXES) if self.bent() else suffix + ":"
        lead = self.pick(["", "", "// ", "; ", "\t#"])
        if self.chance(0.06):
            lead = self.pick(["COM: ", "RUN: ", "COM-NEXT: ", "X", "X-", "_", "CHECK ", "CHECKS.", "NOTE: ", "XCOM: "])
        exact = "match-full-lines" in self.flags and "strict-whitespace" in self.flags
        gaps = ["", ""] if exact and not self.bent() else [self.pick([" ", " ", "", "\t "]), self.pick(["", "", " "])]
        return lead + self.pick(prefixes) + suffix + body.join(gaps)

    def flag(self, name, value=None):
        dashes = self.pick(["-", "--"])
        if value is None:
            self.args.append([dashes + name + self.pick([""] * 12 + ["=1", "=true", "=", "=0", "=False"])])
        else:
            apart = self.chance(0.3) and not value.startswith("@")  # that would name a response file
            self.args.append([dashes + name, value] if apart else [f"{dashes}{name}={value}"])

    def prefixes(self):
        if self.chance(0.08):
            self.flag("comment-prefixes", self.pick(["NOTE", "NOTE,COM", "NOTE,X", "CHECK" if self.bent() else "RUN"]))
        if self.chance(0.7):
            return ["CHECK"]
        prefixes = self.random.sample(
            ["CHECK", "A", "AB", "A-B", "CHECK-NEXT", "CHECK-X", "1_", "CO"], self.pick([1, 2, 3])
        )
        given = prefixes + [self.pick(["", "A", "RUN", "A B", "SPARE"])] * self.bent()
        if self.chance(0.5):
            self.flag("check-prefixes", ",".join(given))
        else:
            for prefix in given:
                self.flag("check-prefix", prefix)
        return prefixes

    def define(self):
        if self.chance(0.5):
            name, value = self.pick(["A", "E", "$D"]), self.pick([*WORDS, "", "a=b", "a.b"])
            self.strings.setdefault(name, value)
            text = f"{name}={value}"
        else:
            name, value, number_format = self.pick(["K", "$L"]), self.pick(NUMBERS), self.pick(["%u", "%u", "%x"])
            text = f"#{number_format},{name}={self.expression(value, self.pick([0, 9, 9, 9]))}"
            self.numbers[name] = value, number_format
        self.args.append(["-D" + ((self.mutated(text) or text) if self.bent() else text)])

    def finish(self, checks, text):
        for name in self.flags:
            self.flag(name)
        for name, odds, values in (
            ("dump-input", 0.5, ["never", "never", "fail", "always"]),
            ("dump-input-filter", 0.2, ["all", "annotation-full", "annotation", "error"]),
            ("dump-input-context", 0.3, ["0", "0", "1", "2", "0x3"]),
            ("input-file", 0.02, ["-", "c", "absent"]),
        ):
            for _ in range(self.chance(odds) * self.pick([1, 1, 1, 2])):
                self.flag(name, self.pick(values))
        split = self.random.randint(0, len(self.args)) if self.chance(0.15) else 0
        early, late = (
            [word.replace("\0", "") for flag in part for word in flag]
            for part in (self.args[:split], self.args[split:])
        )
        opts = shlex.join(word.replace("\\", "\\\\") for word in early) if early else None
        return Case(to_bytes(checks), to_bytes(text), tuple(late), opts)

    def joined(self, lines):
        endings = self.pick([["\n"]] * 8 + [["\r\n"], ["\n", "\n", "\n", "\r\n", "\r", "\n\r", "\r\r\n"]])
        text = "".join(line + self.pick(endings) for line in lines)
        return text.rstrip("\r\n") if self.chance(0.1) else text

    def file_case(self):
        lines = self.some(self.input_line, 1, self.pick([2, 4, 8, 25]))
        lines += self.random.sample(lines, self.pick([0, 0, 1]))
        prefixes = self.prefixes()
        self.some(self.define, 0, self.pick([0, 0, 3]))
        checks = []
        for suffix, tokens in self.directives(lines):
            checks += [""] * self.chance(0.1)
            self.line = len(checks) + 1
            checks.append(self.check_line(prefixes, suffix, tokens))
        for _ in range(self.pick([0] * 8 + [1, 2])):
            self.flag("implicit-check-not", self.pattern([self.pick(["absent", self.token()])], self.chance(0.3)))
        return self.finish(self.joined(checks or [f"{prefixes[0]}-NOT: x"]), self.joined(map("".join, lines)))

    def listing_case(self):
        """A check for each line, as scripts write them, of lines so alike that a pattern often fits in several ways."""
        rare = ("v", "vv", "match-full-lines", "ignore-case")  # these turn templates off
        self.flags = [name for name in self.flags if name not in rare or self.chance(0.1)]
        self.flags.append("allow-unused-prefixes")
        self.bend /= 4
        prefixes = self.prefixes()
        self.some(self.define, 0, self.pick([0, 0, 0, 2]))
        leads = self.some(lambda: self.pick(["; ", "; ", "", "//  ", "CHECK. "]) + self.pick(prefixes), 1, 2)
        gaps = self.pick([[" "], [" ", ", "], [" ", ", ", "", "  ", "\t"]])
        anchors = self.pick([0, 0.1, 0.5])
        lines, checks = [], []
        for number in range(self.pick([2, 5, 10, 20])):
            line_words = self.some(lambda: self.pick(LISTING_WORDS), 1, 5)
            tokens = [part for word in line_words for part in (self.pick(gaps), word)][1:]
            suffix = self.pick(["-NEXT"] * 24 + ["", "", "-DAG", "-LABEL"]) if number else self.pick(["", "-LABEL"])
            if suffix == "-NEXT" and "-DAG:" in checks[-1]:
                suffix = ""
            if suffix == "-LABEL":
                tokens.insert(0, f"f{number}")
            lines += ["".join(self.some(self.token, 0, 3))] * (self.bent() or (suffix == "" and self.chance(0.5)))
            lines.append(self.pick(["", " ", "  "]) + "".join(tokens))
            if number and self.chance(0.04):  # the line above goes on after its match, with what this check looks for
                lines[-2] += lines[-1]
            parts = [(suffix, tokens if self.chance(0.85) else self.part_of(tokens))]
            if len(tokens) > 2 and self.chance(0.05):
                parts = [(suffix, tokens[:1]), ("-SAME", tokens[2:])]
            if self.chance(0.04):
                parts.append(("-NOT", self.pick([tokens, ["absent", "%a"]])))
            for suffix, part in parts:
                body = "".join(self.listing_piece(token, suffix not in ("-LABEL", "-NOT")) for token in part)
                if self.chance(anchors) and (part == tokens or self.bent()):
                    body = self.pick(LINE_STARTS) + body + self.pick(LINE_ENDS)
                body = self.mutated(body) if self.bent() else body
                checks.append(f"{leads[self.chance(0.1) * -1]}{suffix}:{self.pick([' ', '   ', ''])}{body}")
            checks += [self.pick(["", ";", "; COM: a", "; OTHER-NEXT: a"])] * self.chance(0.05)
        if self.chance(0.05):
            self.flag("implicit-check-not", self.pick(["absent", "ab{{s.*}}", "[[@LINE]]", "[[#A:]]x"]))
        return self.finish(self.joined(checks), self.joined(lines))

    def listing_piece(self, token, variables):
        if self.bent():
            return self.pick(["", *words("b [[U]] [[A]] {{.*}} [[#B:]] [[A:.*]] [[B:.*[[:space:]]]] [[@LINE]]")])
        if token not in VALUES:
            return token
        known = [name for name, value in self.strings.items() if value == token]
        if variables and known and self.chance(0.6):
            return f"[[{self.pick(known)}]]"
        if variables and self.chance(0.6):
            name = self.pick(["A", "B", "C_1", "$D", "E", "F"])
            self.strings[name] = token
            return f"[[{name}:{self.pick(VALUES[token])}]]"
        return "{{" + self.pick(VALUES[token]) + "}}" if token == "[[" or self.chance(0.5) else token

    def regex_case(self):
        """Random expressions side by side on a text of few letters, with every capture reported."""
        self.flags = [name for name in self.flags if name != "color"] + ["vv"]
        names = []
        wildcards = self.chance(0.25)  # several `.*` captures that are used again

        def part():
            if names and self.chance(0.4 if wildcards else 0.15):
                return f"[[{self.pick(names)}]]"
            if wildcards and self.chance(0.7):
                names.append(f"V{len(names)}")
                return f"[[{names[-1]}:{self.pick(words('.* .* .+ a.* .*b [ab]+ .?'))}]]" + self.pick(["", "a", " "])
            if self.chance(0.5):
                names.append(f"V{len(names)}")
                return f"[[{names[-1]}:{self.regex()}]]"
            return self.pick(["a", "b", " ", *["{{(" + self.regex() + ")}}"] * 2, *["{{" + self.regex() + "}}"] * 2])

        def check():
            pattern = "".join(self.some(part, 1, 6 if wildcards else 3))
            suffix = self.pick(["", "", "", "-DAG", "-DAG", "-COUNT-2"])
            return f"CHECK{suffix}: {self.mutated(pattern) if self.bent() else pattern}"

        checks = self.some(check, 1, 2)
        if self.chance(0.05):  # a large group with repeated members, untraced, so that its searches are remembered
            self.flags = [name for name in self.flags if name not in ("v", "vv")]
            members = self.some(
                lambda: self.pick(["a", "ab", "b", "aa", "{{a+}}", "{{.b?}}", "{{^.}}", "b{{.}}"]), 2, 4
            )
            checks = [f"CHECK-DAG: {self.pick(members)}" for _ in range(40)] + ["CHECK: absent"]
        alphabet = self.pick(["aab", "ab \n", "aabbxo01 A\n.", "ab,-_ ]\\d\t\n"])
        return self.finish(
            self.joined(checks), "".join(self.random.choices(alphabet, k=self.pick([3, 10, 30, 60, 400])))
        )

    def bound_case(self):
        """Bounds and budgets on many alike lines. LLVM has neither, so only our ways of searching can be compared."""
        self.flags = [name for name in self.flags if name != "color"]
        numbers = words("0 1 7 8 9 10 007 16 99 100 255 256 257 -1 -16 0x10 0xff 0X1F ff 1F 10x20 1.5")
        tokens = [*numbers, *words("a a n= n= k1 k2 -"), " ", " ", " ", "\n", "\n", "\n"]
        others = words(
            "a n= - {{.*}} {{.*}} {{^}} {{$}} {{[[:<:]]}} {{[[:>:]]}} {{a|n=}} {{(k1)?}} {{[0-9]*}} [[K:k.]]"
        )

        def bound():
            number_format = self.pick(["", "", "", *(f"{each}," for each in FORMATS)])
            limit = self.pick([-16, -1, 0, 1, 8, 9, 10, 16, 99, 255, 256, 2**200])
            return f"[[#{number_format}{self.pick(['', '', 'N:'])}{self.pick(words('< <= > >= != =='))}{limit}]]"

        def pattern():
            parts = [*self.some(lambda: self.pick([*others, " "]), 0, 3), *self.some(bound, 1, self.pick([1, 1, 2]))]
            return "".join(self.random.sample(parts, len(parts)))

        checks = [self.pick(["CHECK: ", "CHECK-NOT: ", "CHECK-COUNT-3: ", *["CHECK: [[@EACH]] "] * 3]) + pattern()]
        checks += [f"CHECK: [[@EXCEPT]] {pattern()}"] * ("EACH" in checks[0] and self.chance(0.3))
        checks = ["CHECK: a"] * self.chance(0.3) + checks + ["CHECK: k2"] * self.chance(0.2)
        return self.finish(self.joined(checks), "".join(self.random.choices(tokens, k=self.pick([20, 60, 150]))))


def compare(seeds, folder, binary):
    """Returns how often LLVM gave each exit code (None for no verdict), and a report for each disagreement."""
    codes = collections.Counter()
    reports = []
    for seed in seeds:
        case = generate(seed)
        expected = llvm(case, folder, binary)
        codes[expected and expected.code] += 1
        got = ours(case, folder)
        if problem := expected and difference(expected, got):
            reports.append(f"=== seed {seed}: {case}\n{problem}")
    return codes, reports


def main():
    first, stop = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        codes, reports = compare(range(first, stop), folder, shutil.which("FileCheck-22"))
    print(*reports, f"{len(reports)} of {stop - first} disagree; LLVM's exit codes: {dict(codes)}", sep="\n")
    return bool(reports)


if __name__ == "__main__":
    sys.exit(main())
