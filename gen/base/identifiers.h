/* Identifiers of C and C++, and finding them in text. */
#ifndef GEN_BASE_IDENTIFIERS_H
#define GEN_BASE_IDENTIFIERS_H

#include "gen/base/memory.h"

bool is_word_character(char c);
bool is_identifier(const char *word);
bool is_digits(const char *word);
bool is_keyword(const char *word);
bool has_lower_case(const char *word);

/* `words` has a space on both sides of each, and may be empty. */
bool is_one_of(const char *word, const char *words);

/* Whether `word` starts at `at`, within `code`, as a whole identifier. */
bool is_word_at(const char *code, const char *at, const char *word);

/* Whether `word` appears in the source as a whole identifier, even in a comment. */
bool source_mentions(const char *source, const char *word);

/* Of the string or character literal that opens at `at`. One that is not closed ends with its line. */
size_t literal_length(const char *at);

/* The code with PRIVATE_PREFIX in front of each identifier that is one of `words`. Comments, literals and the names of
 * headers stay as they are. */
#define PRIVATE_PREFIX "autotune_"
const char *with_private_names(atrt_arena *arena, const char *code, const char *words);

#endif
