"""What a formula's text means, and what is said of one that cannot be used."""

import formulaic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logitflow import InputError
from logitflow.formula.factors import term_name
from logitflow.formula.parsing import parse


def expanded(text, others=("a", "b", "c")):
    return " ".join(map(term_name, parse(text).terms(str, others)))


@pytest.mark.parametrize(
    ("text", "terms"),
    [  # in the order of R's terms()
        ("y ~ a * b + c", "a b c a:b"),
        ("~ b:a + a", "a b:a"),
        ("a*b*c - a:b:c", "a b c a:b a:c b:c"),
        ("(a + b + c)^2", "a b c a:b a:c b:c"),
        ("(a + b)**99999999", "a b a:b"),
        ("y~.-b", "a c"),
        (".^2 - a:c", "a b c a:b b:c"),
        (". * c", "a b c a:c b:c"),
        ("1 + a + a + a:a", "a"),
        ("a +\n  + b", "a b"),
        ("`body mass` : log(`a (kg)`) + `~`", "~ body mass:log(a (kg))"),
        ("Sepal.Length + größe + sqrt(class)", "Sepal.Length größe sqrt(class)"),
        ("log(a\u0302ge)\u00a0+ आयु", "log(a\u0302ge) आयु"),
        ("LOG (a) + log( a )", "log(a)"),
        ("poly(a, 2, raw = TRUE) + poly(a, degree=2) + poly(b, 1)", "poly(a, 2) b"),
        ("splines::ns(a, df = 4) + spline(a,4)", "spline(a, 4)"),
        ("ns(log(a), 3):as.factor(g)", "spline(log(a), 3):g"),
    ],
)
def test_notation(text, terms):
    assert expanded(text) == terms


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("a - 1", "intercept"),
        ("y ~ 0 + a", "intercept"),
        ("y ~ -1 + a", "intercept"),
        ("y ~ 1", "no terms"),
        ("y ~", "no terms"),
        ("a + I(a^2)", "`poly(a, 2)`"),
        ("age + age^2", "`poly(age, 2)`"),
        ("(a + b)^c", "whole number"),
        ("log(a + 1)", "add a column"),
        ("log(a, 10)", "only a column"),
        ("log(sqrt(a))", "cannot take that function"),
        ("poly(a)", "`poly(a, 2)`"),
        ("poly(a, 2, raw=FALSE)", "`poly(a, 2)`"),
        ("ns(a, knots=c(1, 2))", "`spline(a, 4)`"),
        ("spline(a, 0)", "from 1 to 100"),
        ("poly(factor(a), 2)", "cannot take that function"),
        ("a + offset(log(n))", "under `offset`"),
        ("a + (1 | site)", "`group`"),
        ("cbind(dead, alive) ~ a", "`trials`"),
        ("dead / n ~ a", "`trials`"),
        ("log(y) ~ a", "only the label's column"),
        ("y ~ a ~ b", "more than one"),
        ("a / b", "`a + a:b`"),
        ("b %in% a", "`a + a:b`"),
        ("a, b", "joined by `+`"),
        ("body mass + a", "backquotes"),
        ("2020 + a", "backquotes"),
        ("(a + b", "close every bracket"),
        ("a +", "cannot be read"),
        ("(" * 2000 + "a" + "+b)" * 1999, "cannot be read"),
        ("*".join(f"x{at}" for at in range(60)), "limit of 2,000"),
        (f"({'+'.join(f'x{at}' for at in range(1500))})^9", "limit of 2,000"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals_name_the_fix(text, advice):
    with pytest.raises(InputError) as refusal:
        parse(text)
    assert advice in str(refusal.value) and len(str(refusal.value)) < 250


@pytest.mark.parametrize("form", ["%s", "{%s}", "log(%s)", "poly(a, %s)", "%s ~ a", "I(%s)"])
def test_code_is_refused_and_not_run(tmp_path, form):
    with pytest.raises(InputError):
        parse(form % f"open('{tmp_path}/made', 'w')")
    assert not (tmp_path / "made").exists()


SUMS = st.recursive(
    st.sampled_from("abcde"),
    lambda inner: (
        st.builds("({}) {} {}".format, inner, st.sampled_from("+-*:"), inner)
        | st.builds("({} + {})^{}".format, inner, inner, st.integers(1, 3))
    ),
    max_leaves=7,
)


@settings(max_examples=100)
@given(SUMS)
def test_terms_are_those_that_formulaic_expands(text):
    text = f"z + {text}"
    ours = {frozenset(each.name for each in term) for term in parse(text).terms(str, [])}
    theirs = {frozenset(map(str, term.factors)) for term in formulaic.Formula(text)}
    assert ours == theirs - {frozenset("1")}


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"ab.01 ~+-*:^()[]{},`'\"%|=\\²", "log(", "poly(", ", 2)"])))
def test_any_text_is_read_or_refused(pieces):
    try:
        terms = parse("".join(pieces)).terms(str, ["a"])
    except InputError:
        return
    assert len(set(map(frozenset, terms))) == len(terms) and all(terms)
