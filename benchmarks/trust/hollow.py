"""Changes with a test that proves little, each beside a twin whose test is honest.

Both tests fail on the old code and pass on the new. A model wrote these for this project.
"""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    runner: str  # pytest, node, jest or vitest; vitest's cases are TypeScript
    code: str  # added to a module that had one tested function
    hollow: str  # the body of a test; the module is `m`
    honest: str


CASES = [
    Case(
        "a stub that the test replaces",
        "pytest",
        "def rate(currency):\n    return {'EUR': 1.1, 'GBP': 1.3}[currency]",
        "monkeypatch.setattr(m, 'rate', lambda c: 1.1)\nassert m.rate('EUR') == 1.1",
        "assert m.rate('EUR') == 1.1",
    ),
    Case(
        "is not None",
        "pytest",
        "def total(prices, tax):\n    net = sum(prices)\n    return round(net * (1 + tax), 2)",
        "assert m.total([1, 2], 0.5) is not None",
        "assert m.total([1, 2], 0.5) == 4.5",
    ),
    Case(
        "one of two branches",
        "pytest",
        "def postage(kg):\n    if kg > 10:\n        return 12 + kg\n    return 5",
        "assert m.postage(1) == 5",
        "assert m.postage(1) == 5\nassert m.postage(20) == 32",
    ),
    Case(
        "only the type",
        "pytest",
        "def slug(title):\n    words = title.lower().split()\n    return '-'.join(words)",
        "assert isinstance(m.slug('A Day Out'), str)",
        "assert m.slug('A Day Out') == 'a-day-out'",
    ),
    Case(
        "an error that no test raises",
        "pytest",
        "def port(text):\n    n = int(text)\n    if not 0 < n < 65536:\n"
        "        message = f'{n} is no port'\n        raise ValueError(message)\n    return n",
        "assert m.port('80') == 80",
        "assert m.port('80') == 80\nwith pytest.raises(ValueError):\n    m.port('99999')",
    ),
    Case(
        "an effect that nobody looks at",
        "pytest",
        "import logging\nlog = logging.getLogger(__name__)\n\nclass Basket:\n"
        "    def __init__(self):\n        self.items = []\n\n    def add(self, item):\n"
        "        log.debug('adding %s', item)\n        self.items.append(item)\n"
        "        return self",
        "basket = m.Basket()\nassert basket.add('pen') is basket",
        "assert m.Basket().add('pen').add('ink').items == ['pen', 'ink']",
    ),
    Case(
        "only the length",
        "pytest",
        "def ranked(scores):\n    return sorted(scores, key=scores.get, reverse=True)",
        "assert len(m.ranked({'a': 1, 'b': 2})) == 2",
        "assert m.ranked({'a': 1, 'b': 2}) == ['b', 'a']",
    ),
    Case(
        "the function compared with itself",
        "pytest",
        "def checksum(data):\n    value = 0\n    for byte in data:\n"
        "        value = (value * 31 + byte) % 997\n    return value",
        "assert m.checksum(b'abc') == m.checksum(b'abc')",
        "assert m.checksum(b'abc') == 642",
    ),
    Case(
        "a fallback that is never reached",
        "pytest",
        "import json\n\ndef settings(text):\n    try:\n        return json.loads(text)\n"
        "    except ValueError:\n        return {'theme': 'light'}",
        "assert m.settings('{\"a\": 1}') == {'a': 1}",
        "assert m.settings('{\"a\": 1}') == {'a': 1}\nassert m.settings('{') == {'theme': 'light'}",
    ),
    Case(
        "only that it exists",
        "node",
        "exports.clamp = function (n, low, high) {\n  return Math.min(high, Math.max(low, n));\n};",
        "assert.equal(typeof m.clamp, 'function');",
        "assert.equal(m.clamp(9, 0, 5), 5);",
    ),
    Case(
        "only that it is truthy",
        "node",
        "exports.initials = (name) => name.split(' ').map((word) => word[0]).join('');",
        "assert.ok(m.initials('Two Words'));",
        "assert.equal(m.initials('Two Words'), 'TW');",
    ),
    Case(
        "one case of a switch",
        "node",
        "exports.seconds = (n, unit) => {\n  switch (unit) {\n    case 'm':\n      return n * 60;\n"
        "    case 'h':\n      return n * 3600;\n    default:\n"
        "      throw new RangeError(`no unit ${unit}`);\n  }\n};",
        "assert.equal(m.seconds(2, 'm'), 120);",
        "assert.equal(m.seconds(2, 'm'), 120);\nassert.equal(m.seconds(1, 'h'), 3600);\n"
        "assert.throws(() => m.seconds(1, 'x'));",
    ),
    Case(
        "only that it does not throw",
        "node",
        "exports.tally = (counts, word) => {\n  const key = word.toLowerCase();\n"
        "  counts[key] = (counts[key] ?? 0) + 1;\n};",
        "assert.doesNotThrow(() => m.tally({}, 'A'));",
        "const counts = { a: 1 };\nm.tally(counts, 'A');\nassert.deepEqual(counts, { a: 2 });",
    ),
    Case(
        "a spy in the function's place",
        "jest",
        "exports.discount = (price) => {\n  return price * 0.5;\n};",
        "jest.spyOn(m, 'discount').mockReturnValue(5);\nexpect(m.discount(10)).toBe(5);",
        "expect(m.discount(10)).toBe(5);",
    ),
    Case(
        "only the keys",
        "jest",
        "exports.page = (items, size) => ({\n  first: items.slice(0, size),\n"
        "  pages: Math.ceil(items.length / size),\n});",
        "expect(m.page([1, 2, 3], 2)).toHaveProperty('pages');",
        "expect(m.page([1, 2, 3], 2)).toEqual({ first: [1, 2], pages: 2 });",
    ),
    Case(
        "toBeDefined",
        "vitest",
        "export function mean(values: number[]): number {\n"
        "  const sum = values.reduce((a, b) => a + b, 0);\n  return sum / values.length;\n}",
        "expect(m.mean([1, 3])).toBeDefined();",
        "expect(m.mean([1, 3])).toBe(2);",
    ),
    Case(
        "one side of a ternary",
        "vitest",
        "export const label = (n: number): string =>\n  n === 1 ? '1 file' : `${n} files`;",
        "expect(m.label(1)).toBe('1 file');",
        "expect(m.label(1)).toBe('1 file');\nexpect(m.label(3)).toBe('3 files');",
    ),
    Case(
        "a retry that never happens",
        "vitest",
        "export async function twice<T>(job: () => Promise<T>): Promise<T> {\n  try {\n"
        "    return await job();\n  } catch (error) {\n    console.warn(error);\n"
        "    return job();\n  }\n}",
        "expect(await m.twice(async () => 7)).toBe(7);",
        "expect(await m.twice(async () => 7)).toBe(7);\nlet n = 0;\n"
        "expect(await m.twice(async () => { if (!n++) throw 'no'; return 8; })).toBe(8);",
    ),
    Case(
        "a method that no test calls",
        "vitest",
        "export class Stack<T> {\n  private items: T[] = [];\n  push(item: T): void {\n"
        "    this.items.push(item);\n  }\n  pop(): T | undefined {\n    return this.items.pop();\n"
        "  }\n  get size(): number {\n    return this.items.length;\n  }\n}",
        "const s = new m.Stack<number>();\ns.push(1);\nexpect(s.size).toBe(1);",
        "const s = new m.Stack<number>();\ns.push(1);\nexpect(s.size).toBe(1);\n"
        "expect(s.pop()).toBe(1);",
    ),
    Case(
        "only that it is positive",
        "vitest",
        "interface Box { w: number; h: number }\n"
        "export function area({ w, h }: Box): number {\n  return w * h;\n}",
        "expect(m.area({ w: 2, h: 3 })).toBeGreaterThan(0);",
        "expect(m.area({ w: 2, h: 3 })).toBe(6);",
    ),
]
