"""A small library with tests, and no command line."""

CONFIG = '[[check]]\nname = "tests"\nargv = ["python", "-m", "pytest"]\n'
SOURCE = '''\
import warnings

LIMIT = 3


def total(prices):
    result = 0
    for price in prices:
        result += price
    return result


def label(name, width=6):
    if not name:
        raise ValueError("a label needs a name")
    return _padded(name.strip(), width) + "|"


def _padded(text, width):
    return text + " " * (width - len(text))


def cheapest(prices, count):
    ordered = sorted(prices)
    return ordered[:count]


def doubled(numbers):
    for number in numbers:
        yield number * 2


def count_if(test, items):
    return len([item for item in items if test(item)])


def tidy(text):
    warnings.warn("use label", DeprecationWarning, stacklevel=2)
    return text.strip()


def initial(name: str) -> str:
    return name[:1].upper()


def halves(number):
    """
    >>> halves(8)
    (4, 4)
    """
    return number // 2, number - number // 2


def first_line(file):
    return file.readline().rstrip("\\n")


class Shelf:
    def __init__(self, size=LIMIT):
        self.size = size
        self._books = []

    def add(self, book):
        if book in self._books:
            self._books.remove(book)
        self._books.append(book)
        del self._books[: -self.size]

    def books(self):
        return list(self._books)
'''
TESTS = """\
import pytest

import shelf


def test_total():
    assert shelf.total([1, 2, 4]) == 7


@pytest.mark.parametrize("name", ["ab", "abc"])
def test_label(name):
    assert shelf.label(name).startswith(name)


def test_cheapest():
    assert shelf.cheapest([3, 1, 2], 2) == [1, 2]


def test_doubled():
    assert list(shelf.doubled(number for number in (1, 2))) == [2, 4]


def test_count_if():
    least = 2
    assert shelf.count_if(lambda item: item >= least, [1, 2, 3]) == 2


def test_tidy():
    with pytest.deprecated_call():
        assert shelf.tidy(" a") == "a"


def test_first_line():
    with open(__file__) as file:
        assert shelf.first_line(file) == "import pytest"


def test_shelf():
    books = shelf.Shelf()
    books.add("a")
    books.add("b")
    assert books.books() == ["a", "b"]
"""
UNITTESTS = """\
import unittest

import shelf


class Tests(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shelf.total([1, 2, 4]), 7)

    def test_label(self):
        self.assertEqual(shelf.label("ab", 3), "ab |")
"""
LOOP = "result = 0\n    for price in prices:\n        result += price\n    return result"


def set_up(project):
    project.write("shelf.py", SOURCE)
    project.write("test_shelf.py", TESTS)
    project.write("oracles/gatekeeper.toml", CONFIG)
    project.commit()
    return project
