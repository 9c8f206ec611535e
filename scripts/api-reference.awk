# Converts a public header to Markdown. A comment at column 0 becomes a heading or a paragraph, and
# the declarations become code blocks. A comment that starts with "Private" hides what follows it:
# a section, or else one group of declarations.

function close_code_block() {
    if (is_in_code)
        print "```"
    is_in_code = 0
}

function print_comment(text, title) {
    close_code_block()
    if (text ~ /^---- /) {
        is_private_section = text ~ /^---- (Private|The implementation)/
        if (is_private_section)
            return
        sub(/^---- /, "", text)
        sub(/ ----(\n|$)/, "\n", text)
        title = text
        sub(/[.:,].*|\n.*/, "", title)
        printf "\n### %s\n", title
        if (substr(text, length(title) + 1, 1) ~ /[.\n]/)
            text = substr(text, length(title) + 2)
        sub(/^[ \n]+/, "", text)
        if (text == "")
            return
    }
    is_private_group = text ~ /^Private/
    if (is_private_section || is_private_group)
        return
    sub(/\n+$/, "", text)
    gsub(/\*removed|\*added|\*filter|\*view/, "`&`", text)
    gsub(/\n  /, "\n    ", text)
    printf "\n%s\n", text
}

/^\/\*/ { is_in_comment = 1; comment = "" }
is_in_comment {
    line = $0
    is_in_comment = !sub(/ *\*\/$/, "", line)
    sub(/^(\/\*| \*) ?/, "", line)
    comment = comment (comment == "" ? "" : "\n") line
    if (!is_in_comment && comment !~ /^noplt/)
        print_comment(comment)
    next
}

/^(BL_API|typedef|#define BL_(MAX|PLUGIN_ABI|DEFINE)|BL_(ALWAYS|PLUGIN)_INLINE)/ { is_in_declaration = 1 }
!is_in_declaration || is_private_section { is_in_declaration = 0; next }
{
    line = $0
    is_in_declaration = !(line ~ /^}/ || line ~ /^#define/ || (line ~ /;( *\/\*.*)?$/ && !is_in_type))
    is_in_type = is_in_declaration && (is_in_type || line ~ /^typedef .*\{$/)
    if (!is_in_type && sub(/ \{$/, ";", line))
        is_in_declaration = 0
    if (is_private_group)
        next
    if (!sub(/^(BL_API|BL_ALWAYS_INLINE|BL_PLUGIN_INLINE) /, "", line) && !is_in_type)
        sub(/^       /, "", line)
    sub(/ *\\$/, "", line)
    if (!is_in_code)
        print "\n```c"
    else if (follows_type || $0 ~ /^typedef .*\{$/)
        print ""
    follows_type = line ~ /^}/
    is_in_code = 1
    print line
}

END { close_code_block() }
