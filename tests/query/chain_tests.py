"""Random tests for where/ and search/, each with the SQL condition that means the same."""
import re

from query_model import Predicate, escape

ORDERINGS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
FLOATS = ("FLOAT", "DOUBLE")


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def is_nested(kind):
    return kind.endswith("]") or kind.startswith(("STRUCT", "MAP"))


def text_of(value, kind):
    """SQL for a cell's text, as docs/text.md has it."""
    if kind == "TIMESTAMP":
        return f"strftime({value}, '%Y-%m-%dT%H:%M:%S.%f')"
    if kind in FLOATS:
        return f"if(isnan({value}), 'NaN', replace({value}::VARCHAR, 'inf', 'Infinity'))"
    return f"{value}::VARCHAR"


def folded(text):
    return f"lower(nfc_normalize({text}))"


def piece_of(rng, text):
    first = rng.randrange(len(text))
    return text[first:first + rng.randint(1, 9)]


def draw_text_test(rng, kind, text):
    """A word that looks at the text of `x`, its value, and the condition."""
    cell, piece = text_of("x", kind), piece_of(rng, text)
    word = rng.choice(["prefix", "suffix", "contains", "icontains", "matches"])
    if word == "matches":
        literal = re.sub(r"([^\w\s\x80-\uffff])", r"\\\1", piece)
        pattern = rng.choice(["^{}", "{}$", "{}.*[0-9t]", "(ok|{})+.", "^[^o]*{}"]).format(literal)
        return word, pattern, f"regexp_matches({cell}, {quoted(pattern)})"
    if word == "icontains":
        piece = piece.swapcase()
        return word, piece, f"contains({folded(cell)}, {folded(quoted(piece))})"
    piece = {"prefix": text[:len(piece)], "suffix": text[-len(piece):]}.get(word, piece)
    return word, piece, f"{word}({cell}, {quoted(piece)})"


def draw_comparison(rng, kind, texts, may_use_equals):
    """A Predicate, and a condition on `x` that is null where `x` is. `texts` are in order."""
    ordered, word = [text for text in texts if text not in ("NaN", "")], rng.choice(
        ["=" if may_use_equals else "eq", "ne", "in", "notin", "range", *ORDERINGS, *["text"] * 4])
    if word in ("range", "text", *ORDERINGS) and not ordered:
        word = "eq"
    if word == "text":
        word, value, condition = draw_text_test(rng, kind, rng.choice(ordered))
        return Predicate(word, (value.encode(),)), condition
    if word in ("range", *ORDERINGS):
        values = sorted(rng.choices(ordered, k=1 + (word == "range")), key=ordered.index)
    else:
        values = rng.choices(texts, k=rng.randint(1, 3) if word.endswith("in") else 1)
    literals = [f"{quoted(value)}::{kind}" for value in values]
    if word in ("range", *ORDERINGS):
        condition = (f"x {ORDERINGS.get(word, 'BETWEEN')} {' AND '.join(literals)}"
                     + " AND NOT isnan(x)" * (kind in FLOATS))
    else:
        condition = f"x {'NOT IN' if word in ('ne', 'notin') else 'IN'} ({', '.join(literals)})"
    return Predicate(word, tuple(map(str.encode, values))), condition


def any_of(values, condition):
    return f"coalesce(list_bool_or([{condition} FOR x IN {values}]), false)"


def draw_test(rng, view, may_use_equals):
    """The text of a test on any field of the view, and its condition."""
    field, is_negated = rng.choice(view.fields), rng.random() < 0.25
    name = field.name + ":not" * is_negated
    has = field.members and (not field.items or rng.random() < 0.5)
    values = field.members if has else field.items or f"[{field.sql}]"
    kind = str(view.type_of(values).child)
    texts = [] if is_nested(kind) or field.is_json and not field.items else view.texts(values, kind)
    if not texts or rng.random() < 0.1:
        word = rng.choice(["null", "notnull"])
        found = any_of(field.places or f"[{field.sql}]", f"(x IS NULL) = {word == 'null'}")
        return (f"{name}:{word}",
                f"{found} != {is_negated}" + f" AND {field.places} NOT NULL" * bool(field.places))
    if has:
        text = rng.choice(texts)
        predicate, condition = Predicate("has", (text.encode(),)), f"x = {quoted(text)}::{kind}"
    else:
        predicate, condition = draw_comparison(rng, kind, texts, may_use_equals and not is_negated)
    return (predicate.component(name),
            f"{field.sql} NOT NULL AND {any_of(values, condition)} != {is_negated}")


def leaves_of(values, kind):
    """For each leaf of a type, SQL for the list of its values within `values`, and its type."""
    if kind.id == "struct":
        return [leaf for name, child in kind.children
                for leaf in leaves_of(f"[s.{name} FOR s IN {values}]", child)]
    if kind.id == "map":
        return [leaf for name, child in kind.children
                for leaf in leaves_of(f"flatten([map_{name}s(s) FOR s IN {values}])", child)]
    if kind.id == "list":
        return leaves_of(f"flatten({values})", kind.child)
    return [(values, str(kind))]


def draw_search(rng, view):
    """A needle from one of the selected columns, and the condition; None if it has no text."""
    searched = [field.items if field.is_json and field.items else f"[{field.sql}]"
                for field in view.shown]
    leaves = [leaf for values in searched for leaf in leaves_of(values, view.type_of(values).child)]
    texts = list(filter(None, view.texts(*rng.choice(leaves))))
    if not texts:
        return None
    needle = piece_of(rng, rng.choice(texts)).swapcase()
    return escape(needle), " OR ".join(
        any_of(values, f"contains({folded(text_of('x', kind))}, {folded(quoted(needle))})")
        for values, kind in leaves)
