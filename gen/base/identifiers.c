#include "gen/base/identifiers.h"

#include <ctype.h>
#include <string.h>

bool is_word_character(char c) { return isalnum((unsigned char)c) || c == '_'; }

bool is_identifier(const char *word) {
    for (const char *at = word; *at; at++)
        if (!is_word_character(*at)) return false;
    return *word && !isdigit((unsigned char)*word);
}

bool is_digits(const char *word) { return *word && !word[strspn(word, "0123456789")]; }

bool is_keyword(const char *word) {
    static const char keywords[] =
        " alignas alignof and asm auto bool break case catch char class const constexpr continue decltype default"
        " delete do double else enum explicit export extern false float for friend goto if inline int long mutable"
        " namespace new noexcept not nullptr operator or private protected public register restrict return short"
        " signed sizeof static struct switch template this throw true try typedef typeid typename union unsigned"
        " using virtual void volatile while xor True False ";
    return is_one_of(word, keywords);
}

bool has_lower_case(const char *word) { return word[strcspn(word, "abcdefghijklmnopqrstuvwxyz")]; }

static bool is_listed(const char *word, size_t length, const char *words) {
    for (const char *space = words; (space = strchr(space, ' ')); space++)
        if (strncmp(space + 1, word, length) == 0 && space[1 + length] == ' ') return true;
    return false;
}

bool is_one_of(const char *word, const char *words) { return *word && is_listed(word, strlen(word), words); }

bool is_word_at(const char *code, const char *at, const char *word) {
    return strncmp(at, word, strlen(word)) == 0 && !is_word_character(at[strlen(word)]) &&
           (at == code || !is_word_character(at[-1]));
}

bool source_mentions(const char *source, const char *word) {
    for (const char *at = source; (at = strstr(at, word)); at++)
        if ((at == source || !is_word_character(at[-1])) && !is_word_character(at[strlen(word)])) return true;
    return false;
}

size_t literal_length(const char *at) {
    size_t length = 1;
    while (at[length] && at[length] != *at && at[length] != '\n')
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return length + (at[length] == *at);
}

/* Of the word, the comment, the literal or the #include at `at`; else 1. */
static size_t piece_length(const char *at) {
    size_t length = 1;
    if (strncmp(at, "//", 2) == 0 || strncmp(at, "#include", strlen("#include")) == 0) return strcspn(at, "\n");
    if (strncmp(at, "/*", 2) == 0 && strstr(at + 2, "*/")) return (size_t)(strstr(at + 2, "*/") + 2 - at);
    if (*at == '"' || *at == '\'') return literal_length(at);
    bool is_number = isdigit((unsigned char)*at);
    while (is_word_character(*at) && (is_word_character(at[length]) || (is_number && at[length] == '\''))) length++;
    return length;
}

const char *with_private_names(atrt_arena *arena, const char *code, const char *words) {
    text renamed = {0};
    for (size_t length; *code; code += length) {
        length = piece_length(code);
        if (is_word_character(*code) && is_listed(code, length, words)) text_print(&renamed, PRIVATE_PREFIX);
        text_add(&renamed, code, length);
    }
    return text_keep(&renamed, arena);
}
