# pinfeed(3) from pinfeed.h, whose comments are the reference.

BEGIN {
    print ".TH PINFEED 3 \"\" \"pinfeed " version "\""
    print ".SH NAME\npinfeed \\- stream training data to a GPU through a ring of pinned host buffers"
    print ".SH SYNOPSIS\n.B #include <pinfeed.h>"
    print ".PP\nBuild with\n.BR \"pkg\\-config \\-\\-cflags \\-\\-libs pinfeed\" ."
    print ".SH CONVENTIONS"
}

/^ \*  - / { print ".IP \\(bu 2\n" substr($0, 7); next }
/^ \*    / && !in_section { print substr($0, 7); next }

/^\/\* ---- / {
    title = substr($0, 9)
    sub(/ -* ?\*\/$/, "", title)
    print (in_section ? ".fi\n" : "") ".SH \"" toupper(title) "\"\n.nf"
    in_section = 1
    getline
    next
}

/^#ifdef __cplusplus/ && in_section { exit }

in_section {
    sub(/^PINFEED_API /, "")
    gsub(/\\/, "\\e")
    gsub(/-/, "\\-")
    print
}

END { print ".fi\n.SH SEE ALSO\n.BR pinfeed (1)" }
