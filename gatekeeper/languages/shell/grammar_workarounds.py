"""Valid shell that the grammar stumbles over, spelt in a way that it reads. Every byte keeps its place."""

import re
from collections.abc import Callable, Iterator


def _plain(found: re.Match[bytes]) -> bytes:
    return re.sub(rb"[^\n]", b"_", found[0])


def _one(found: re.Match[bytes]) -> bytes:
    return b"1" + re.sub(rb"[^\n]", b" ", found[0][1:])


def _unquoted(found: re.Match[bytes]) -> bytes:
    return re.sub(rb"""(['"]).*?\1""", lambda quoted: re.sub(rb"[^\w]", b"*", quoted[0]), found[0])


def _plain_pattern(found: re.Match[bytes]) -> bytes:
    return found[1].replace(b"\\", b" ") + b"_" * len(found[2])


def _plain_expansion(found: re.Match[bytes]) -> bytes:
    return found[1] + b"#" + b"_" * len(found[2][1:]) + b"}"


def _without_false_ends(found: re.Match[bytes]) -> bytes:
    """The grammar ends a here-document at any line that merely starts with its delimiter."""
    return found[1] + re.sub(rb"(?m)^(\s*)" + found[2], lambda line: line[1] + b"_" * len(found[2]), found[3])


def _blank(found: re.Match[bytes]) -> bytes:
    return re.sub(rb"[^\n]", b" ", found[0])


def _variable(found: re.Match[bytes]) -> bytes:
    return b"${" + b"_" * (len(found[0]) - 3) + b"}"


def _endless(found: re.Match[bytes]) -> bytes:
    return found[1] + b";;".ljust(len(found[2]))


def _plain_tests(found: re.Match[bytes]) -> bytes:
    """After a single `=` the grammar reads on as in a regex, past `&&` and `||`."""
    return re.sub(rb"(?<=\S) = (?=\S)", b" ==", found[0]) if re.search(rb"&&|\|\|", found[0]) else found[0]


_NO_COMMAND = rb"(?:(?!\$\(|`).)"  # a command within must stay in sight
_RESPELLINGS: tuple[tuple[bytes, bytes | Callable[[re.Match[bytes]], bytes]], ...] = (
    # A Jinja template is read with all of its branches, and with a variable for each value.
    (rb"(?s)(?<!\$)\{%[-+\s].*?%\}|(?<!\$)\{#[-\s].*?#\}", _blank),
    (rb"(?<!\$)\{\{[-\s][^\n]*?\}\}", _variable),
    (rb"(?<=[\s(+*/%<>=-]\d\d)#(?=\$[\w{(])", b"+"),  # (( 10#$n > $(count) ))
    (rb"""(?<= )= \*(?=["'])""", b"== "),  # [[ $text = *"some words"* ]]
    (rb"(?<=\$\()\(([^()\n]*)\)(?= [^)\n]*[|>])", rb" \1 "),  # $((list) 2>&1)
    (rb"\b(for \w+) (do)\b", rb"\1;\2"),  # for name do
    (rb"(\s\}|\]\]|\)\)) (then|do)\b", rb"\1;\2"),  # { list; } then
    (rb"(\s\}) (done\b|fi\b|\})", rb"\1;\2"),  # do { list; } done
    (rb"(\$\{\w+:)\$(\w+[:}])", rb"\1 \2"),  # ${text:$at:1}
    (rb"(?s)(?<=\(\()(?=[^)]*[\[\n])(?:(?!\$\(|[`;)]).)+(?=\)\))", _one),  # (( list[0] > 1 ))
    (rb"(?<==~)([\s\\]+)(?=\S*\$\w)(" + _NO_COMMAND + rb"+?)(?= \]\])", _plain_pattern),
    (rb"(?<=\$\(\()(?:[^()`\n]|(?<!\$)\([^()`\n]*\))+(?=\)\))", _one),  # $((0x${digits}))
    (rb"(?<=[\w/*-])[+@?!]\([^()\s$`]*\)", _plain),  # an extended glob within a word
    (rb"(<<-?\s*\w+);(?=\n)", rb"\1 "),  # <<END;
    (
        rb"((?:[\d&]?> ?[\w/&]+ +)*[\d&]?> ?[\w/&]+)( +)(<<< ?(?:\"[^\"(`\n]*\"|\$\w+))",
        rb"\3\2\1",
    ),  # 2>/dev/null <<<"$text"
    (rb"(?<= )\\[()](?= )", b"  "),  # [ a -o \( b -a c \) ]
    (rb"(?<=! )\(([^()\n]* =~ [^()\s]*)\)", rb" \1 "),  # [[ ! ($x =~ y) ]]
    (
        rb"(?m)((?:^|&& |\|\| |; )[ \t]*\w+\[)([^\]\n(`]*\$[^\]\n(`]*)(?=\]\+?=)",
        _plain_pattern,
    ),  # list[$a/$b]=1
    (rb"""(?m)^([ \t]*\w+="?\$\([^\n]*\)"?) (\d?>)""", rb"\1;\2"),  # x=$(list) >&2
    (rb"(?<=\*)\\[()]|(?<=\+)\$(?=/)", _plain),  # [[ $x == *\)* ]], and sed s/a+$//
    (rb"(?s)\[\[ .*? \]\]", _plain_tests),
    (rb"(?<= )\d?> ?/dev/null(?= \](?!\]))", _blank),  # [ -d x 2>/dev/null ]
    (rb"(?<= )0(?=<)", b" "),  # done 0<&6
    (rb"(?<=[\w^.])\$(?=[)/])", _plain),  # <(grep -v ^$)
    (rb"(?<=[\"'])[+@?!]\([^()\s$`]*\)", _plain),  # 'disk'+([0-9])
    (rb"(; *(?:fi|done|esac)|&& [^()\n]*\)) (?=\})", rb"\1;"),  # { if a; then b; fi }
    (rb"(?<=\d)<>", b"< "),  # exec 4<>file
    (rb"(?<== )~(?= )", _plain),  # [ "$x" = ~ ]
    # A pattern of a case, such as ?*' '?*)
    (rb"""(?m)^[ \t]*(?:[\w?*|\[\]./-]|'[^'\n]*'|"[^"(`\n]*"|\$|:|\\\n\s*)+\)""", _unquoted),
    (rb"(?m)^([ \t]*\w+=\$\(\([^\n]*?\)\)) (\d?>)", rb"\1;\2"),  # n=$((1)) 2>/dev/null
    (rb"""(?s)(<<-?\s*['"]?(\w+)['"]?)(.*?\n)(?=\t*\2\n)""", _without_false_ends),
    (rb"\\[$`]|(?<!`)``(?!`)", _plain),
    (rb'(?<!\[)\[( [^\]\n]*"\$@" )\]', rb":\1 "),  # [ "$x" "$@" ]
    (rb"(?<= )\\[<>](?= )", b"!="),  # [ a \> b ]
    (rb"""(\blet +\w+[-+*/]?=)((?=\S*\()(?:(?!\$\()[^\s;&|`"'])+)(?=[\s;])""", _plain_pattern),  # let a=(b)/4
    (rb"(\bfor *\(\()([^()`\n]*\[[^()`\n]+)(?=\)\))", _endless),  # for ((i=0; i<list[0]; i++))
    (rb"(?<=\(\()(?=[^)\n]*\d#?\$)(?:[^()`;\n]|(?<!\$)\([^()`\n]*\))+(?=\)\))", _one),  # (( 10#$h > 23 ))
    (rb"(\$\{[\w@*]+:)\$#", rb"\1 1"),  # ${@:$#}
    (rb"\b((?:if|elif|while|until) [! ]*\((?:[^\n]|\\\n)*?\)) (then|do)\b", rb"\1;\2"),  # if (list) then
    (rb"(?<=\[ )\$[\w/.${}-]+(?= -(?:nt|ot|ef) )", _plain),  # [ $folder/$name.json -ot x ]
    (rb"(?<= )\$(?=/)", _plain),  # echo $/x
    (rb"((?:^|[\s;])\} )<<<", rb"\1<  "),  # { list; } <<<"$text"
    (rb"(?m)^([ \t]*)<< ", rb"\1:<<"),  # a here-document with no command, as a comment
    # The last two lose what a pattern or a default says, but no command.
    (rb"(\$\{\w+)([^\w}](?:[^{}`\n$]|\$(?![({])|\$\{[^{}`(]*\})*)\}", _plain_expansion),
    (rb"(?<==~)( +)(" + _NO_COMMAND + rb"+?)(?= \]\])", _plain_pattern),
)


def respellings(source: bytes) -> Iterator[bytes]:
    """The source with more and more of them respelt."""
    for pattern, replacement in _RESPELLINGS:
        if (respelt := re.sub(pattern, replacement, source)) != source:
            yield (source := respelt)
