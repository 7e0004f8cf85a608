#include "tuner/explain/cubin.h"

#include <elf.h>
#include <string.h>

/* .nv.info is a run of 4-byte heads: a format, an attribute and a 16-bit value, which in one format is the length of
 * what follows. The two attributes here are followed by a symbol's index and a number. */
enum { FORMAT_WITH_LENGTH = 4, ATTRIBUTE_FRAME_BYTES = 0x11, ATTRIBUTE_REGISTERS = 0x2f };

#define SHARED_PREFIX ".nv.shared."

typedef struct bytes {
    const char *start;
    size_t size;
} bytes;

/* Empty when the range is not inside. */
static bytes slice(bytes whole, uint64_t offset, uint64_t size) {
    return offset <= whole.size && size <= whole.size - offset ? (bytes){whole.start + offset, size} : (bytes){"", 0};
}

/* Zeroes the object when it is not inside. */
static bool read_at(bytes whole, uint64_t offset, void *object, size_t size) {
    bytes part = slice(whole, offset, size);
    memcpy(memset(object, 0, size), part.start, part.size);
    return part.size == size;
}

static const char *string_at(bytes strings, uint64_t offset) {
    return offset < strings.size && memchr(strings.start + offset, 0, strings.size - offset) ? strings.start + offset
                                                                                             : "";
}

static Elf64_Shdr section_at(bytes file, const Elf64_Ehdr *head, size_t index) {
    Elf64_Shdr section;
    read_at(file, head->e_shoff + index * sizeof section, &section, sizeof section);
    return section;
}

static bytes contents(bytes file, Elf64_Shdr section) { return slice(file, section.sh_offset, section.sh_size); }

typedef struct sections {
    bytes info, symbols, symbol_names;
    uint64_t shared, most_shared;
} sections;

static sections find_sections(bytes file, const char *kernel) {
    sections found = {.info = {"", 0}, .symbols = {"", 0}, .symbol_names = {"", 0}};
    Elf64_Ehdr head;
    if (!read_at(file, 0, &head, sizeof head) || memcmp(head.e_ident, ELFMAG, SELFMAG) != 0) return found;
    bytes names = contents(file, section_at(file, &head, head.e_shstrndx));
    for (size_t i = 0; i < head.e_shnum; i++) {
        Elf64_Shdr section = section_at(file, &head, i);
        const char *name = string_at(names, section.sh_name);
        if (strcmp(name, ".nv.info") == 0) found.info = contents(file, section);
        if (section.sh_type == SHT_SYMTAB) {
            found.symbols = contents(file, section);
            found.symbol_names = contents(file, section_at(file, &head, section.sh_link));
        }
        if (strncmp(name, SHARED_PREFIX, strlen(SHARED_PREFIX)) != 0) continue;
        name += strlen(SHARED_PREFIX);
        if (strcmp(name, kernel) == 0) found.shared = section.sh_size;
        if (!strchr(name, '.') && section.sh_size > found.most_shared) found.most_shared = section.sh_size;
    }
    return found;
}

/* -1 when the kernel has no such attribute. */
static int attribute_of(const sections *found, const char *kernel, int wanted) {
    struct {
        uint8_t format, attribute;
        uint16_t length;
    } head;
    for (size_t at = 0; read_at(found->info, at, &head, sizeof head);
         at += sizeof head + (head.format == FORMAT_WITH_LENGTH ? head.length : 0u)) {
        uint32_t fields[2];
        Elf64_Sym symbol;
        if (head.format == FORMAT_WITH_LENGTH && head.attribute == wanted &&
            read_at(found->info, at + sizeof head, fields, sizeof fields) &&
            read_at(found->symbols, fields[0] * sizeof symbol, &symbol, sizeof symbol) &&
            strcmp(string_at(found->symbol_names, symbol.st_name), kernel) == 0)
            return (int)(fields[1] & INT32_MAX);
    }
    return -1;
}

bool kernel_resources(const variant *code, const char *kernel, resources *used) {
    sections found = find_sections((bytes){code->cubin, code->cubin_size}, kernel);
    int registers = attribute_of(&found, kernel, ATTRIBUTE_REGISTERS);
    *used = code->used;
    if (registers < 0) return false;
    used->registers = registers;
    if (attribute_of(&found, kernel, ATTRIBUTE_FRAME_BYTES) == 0) used->spill_bytes = 0;
    /* From sm_90 on, a section also holds the driver's reserve. The compiler's figure for the largest leaves it out. */
    uint64_t below_most = found.most_shared - found.shared;
    used->static_shared = below_most < (uint64_t)used->static_shared ? used->static_shared - (int)below_most : 0;
    return true;
}
