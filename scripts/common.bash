# What the test scripts share.
# shellcheck shell=bash

# Shows the end of a command's output, and only if it fails.
run_quietly() {
    local output
    output=$("$@" 2>&1) || {
        tail -n 60 <<<"$output"
        return 1
    }
}

# Creates $temp_directory, which is removed when the script exits.
create_temp_directory() {
    temp_directory=$(mktemp -d)
    trap 'rm -rf "$temp_directory"' EXIT
}

# usage: print_code_blocks LANGUAGE MARKDOWN-FILE
print_code_blocks() {
    awk -v fence="\`\`\`$1" '/^```/ { is_selected = $0 == fence; next } is_selected' "$2"
}
