#include "tests/fake/driver/script.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_RULES = 256, MAX_WORDS = 12 };

typedef struct rule {
    const char *subject, *pattern;
    const char *conditions[MAX_WORDS + 1], *effects[MAX_WORDS + 1]; /* each list ends with NULL */
} rule;

static rule rules[MAX_RULES];
static int rule_count;
static char *words;

static _Noreturn void refuse(const char *cause) {
    fprintf(stderr, "FAKE_CUDA: %s\n", cause);
    abort();
}

static void split(char *text, const char **list) {
    char *rest;
    int count = 0;
    for (char *word = strtok_r(text, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        if (count == MAX_WORDS) refuse("a rule has too many words");
        list[count++] = word;
    }
}

static void add_rule(char *line) {
    line += strspn(line, " \t");
    if (!*line) return;
    if (rule_count == MAX_RULES) refuse("there are too many rules");
    char *head = strsep(&line, ":");
    if (!line) refuse("a rule has no colon");
    rule *added = &rules[rule_count++];
    *added = (rule){.subject = strsep(&head, " "), .pattern = ""};
    if (head) split(head, added->conditions);
    split(line, added->effects);
    if (!added->conditions[0] || strchr(added->conditions[0], '=')) return;
    added->pattern = added->conditions[0];
    memmove(added->conditions, added->conditions + 1, MAX_WORDS * sizeof *added->conditions);
}

void fake_script(const char *text) {
    free(words);
    rule_count = 0;
    char *rest = words = strdup(text ? text : "");
    for (char *line; (line = strsep(&rest, ";\n"));) add_rule(line);
}

__attribute__((constructor)) static void read_environment(void) { fake_script(getenv("FAKE_CUDA")); }

bool script_has_rules(void) { return rule_count > 0; }

static const char *value_in(const char *const *list, const char *key) {
    size_t length = strlen(key);
    for (; *list; list++)
        if (strncmp(*list, key, length) == 0 && (!(*list)[length] || (*list)[length] == '='))
            return *list + length + ((*list)[length] == '=');
    return NULL;
}

static bool holds(const char *condition, const char *facts) {
    int length = (int)strcspn(condition, "!=");
    bool negated = condition[length] == '!';
    char fact[128];
    snprintf(fact, sizeof fact, " %.*s%s ", length, condition, condition + length + negated);
    return (strstr(facts, fact) != NULL) != negated;
}

/* Each use leaves a file in the working folder, so that the count outlasts a process. */
static bool has_use_left(const rule *limited) {
    const char *times = value_in(limited->effects, "times");
    for (long use = 0; times && use < strtol(times, NULL, 10); use++) {
        char path[64];
        snprintf(path, sizeof path, ".fake-rule-%d-use-%ld", (int)(limited - rules), use);
        int file = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
        if (file >= 0) return close(file) == 0;
    }
    return !times;
}

const char *script_effect(const char *subject, const char *name, const char *facts, const char *key) {
    for (int i = rule_count - 1; i >= 0; i--) {
        const rule *next = &rules[i];
        const char *value = strcmp(next->subject, subject) == 0 ? value_in(next->effects, key) : NULL;
        bool applies = value && strstr(name, next->pattern);
        for (const char *const *condition = next->conditions; applies && *condition; condition++)
            applies = holds(*condition, facts);
        if (applies && has_use_left(next)) return value;
    }
    return NULL;
}

const char *script_setting(const char *subject, const char *key) { return script_effect(subject, "", "", key); }

double script_number(const char *subject, const char *key, double otherwise) {
    const char *value = script_setting(subject, key);
    return value ? strtod(value, NULL) : otherwise;
}
