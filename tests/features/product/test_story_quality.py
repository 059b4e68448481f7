"""Validation warns of stories that cannot be checked, and of no others."""

import pytest

from gatework.features.product import validation
from harness import product

GOOD = product.story("Sign in", "CAP-F-001", uses=["Session cookies"])


def test_the_person_who_approves_is_warned(at):
    project, step = at("stories")
    weak = GOOD | {"description": "asdf", "acceptance_criteria": ["works"]}
    step = product.answer_all(project, step, story_generation={"stories": [weak]})
    plan = project.read(f"docs/product/{step['id']}/dependency_ordering.md")
    assert "'Sign in' has a description that is a placeholder" in plan
    assert "the criterion 'works', which cannot be checked" in plan


@pytest.mark.parametrize(
    "criterion",
    [
        "It works as expected",
        "Login works correctly.",
        "The page should be fast and user-friendly",
        "Errors are handled gracefully",
        "The limit is TBD",
        "asdf qwerty zxcv",
        "Sign in",
        "...",
    ],
)
def test_a_criterion_that_nobody_could_check_is_named(criterion):
    (warning,) = validation.uncheckable_stories(GOOD | {"acceptance_criteria": [criterion]})
    assert criterion in warning


@pytest.mark.parametrize(
    "criterion",
    [
        "Returns 404",
        "A wrong password is refused",
        "Sync works without a network connection",
        "The page is fast: under 200 ms",
        "The TODO list shows the newest entry first",
        "Ein falsches Passwort wird abgelehnt",
        "パスワードが違うとエラーを表示する",
    ],
)
def test_a_criterion_with_a_result_is_not(criterion):
    assert not list(validation.uncheckable_stories(GOOD | {"acceptance_criteria": [criterion]}))


@pytest.mark.parametrize("text", ["sign in.", "Do the thing", "Lorem ipsum dolor sit amet", "x"])
def test_a_description_that_says_nothing_is_named(text):
    (warning,) = validation.uncheckable_stories(GOOD | {"description": text})
    assert "description" in warning
