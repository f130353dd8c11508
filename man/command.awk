# pinfeed(1) from docs/command-line.md. It knows only the Markdown that that page uses.

function escaped(text) {
    gsub(/\\\|/, "|", text)
    gsub(/\\/, "\\e", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

function code(text) {
    gsub(/-/, "\\-", text)
    return text
}

# A link leaves its words, and code is bold.
function prose(text,    pieces, count, i, result) {
    gsub(/\]\([^)]*\)/, "\001", text)
    while (match(text, /\[[^[]*\001/))
        text = substr(text, 1, RSTART - 1) substr(text, RSTART + 1, RLENGTH - 2) \
            substr(text, RSTART + RLENGTH)
    count = split(escaped(text), pieces, "`")
    for (i = 1; i <= count; i++)
        result = result (i % 2 ? pieces[i] : "\\fB" code(pieces[i]) "\\fR")
    return result
}

function enter(kind) {
    if (kind == block)
        return 0
    if (block == "example")
        print ".fi\n.RE"
    block = kind
    return 1
}

BEGIN {
    print ".TH PINFEED 1 \"\" \"pinfeed " version "\""
    print ".SH NAME\npinfeed \\- benchmark, check and inspect training data on its way to a GPU"
}

/^# / { print ".SH SYNOPSIS"; next }
/^## / { enter(""); print ".SH " toupper(substr($0, 4)); next }
/^$/ { enter(""); next }
/^\|---/ { next }

/^\| / {
    split(substr($0, 3, length($0) - 4), cells, / \| ?/)
    print enter("table") ? ".SS " prose(cells[1]) : ".TP\n" prose(cells[1]) "\n" prose(cells[2])
    next
}

/^    / {
    if (enter("example"))
        print ".PP\n.RS\n.nf"
    print code(escaped(substr($0, 5)))
    next
}

/^- / { enter("list"); print ".IP \\(bu 2\n" prose(substr($0, 3)); next }
/^  / && block == "list" { print prose(substr($0, 3)); next }

{
    if (enter("paragraph"))
        print ".PP"
    print prose($0)
}

END {
    enter("")
    print ".SH SEE ALSO\n.BR pinfeed (3)"
}
