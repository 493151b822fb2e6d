#include "profile/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <gelf.h>

#include "profile/cfi.h"
#include "profile/demangle.h"
#include "profile/symbols.h"

/* The dynamic linker's first instructions have no rule to say that they have no caller. */
#define ENTRY_BYTES 64

struct elf_file {
	int fd;
	Elf *elf;
	struct elf_file *debug;
	Dwarf_CFI *cfi;
	Dwarf *dwarf; /* for .debug_frame, once .eh_frame has failed */
	bool has_tried_dwarf, has_symbols;
	struct symbols symbols;
	ARRAY(GElf_Phdr) loads;
	uint64_t entry;
	/* The table in .eh_frame_hdr: pairs, of which the first is a function's start. */
	const char *starts;
	size_t start_count;
	uint64_t starts_base;
};

static void find_starts(struct elf_file *file, const GElf_Phdr *header)
{
	static const char usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
				     DW_EH_PE_datarel | DW_EH_PE_sdata4};
	size_t size;
	const char *bytes = elf_rawfile(file->elf, &size);
	uint32_t count;

	if (!bytes || header->p_offset > size || size - header->p_offset < 12 ||
	    memcmp(bytes + header->p_offset, usual, sizeof(usual)) != 0)
		return;
	memcpy(&count, bytes + header->p_offset + 8, sizeof(count));
	if (count > (size - header->p_offset - 12) / 8)
		return;
	file->starts = bytes + header->p_offset + 12;
	file->start_count = count;
	file->starts_base = header->p_vaddr;
}

struct elf_file *elf_file_open(int fd)
{
	struct elf_file *file = xcalloc(1, sizeof(*file));
	GElf_Ehdr header;
	GElf_Phdr segment;

	elf_version(EV_CURRENT);
	file->fd = fd;
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!gelf_getehdr(file->elf, &header)) {
		elf_file_close(file);
		return NULL;
	}
	file->entry = header.e_entry;
	for (int i = 0; i < UINT16_MAX && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			ARRAY_ADD(file->loads, segment);
		if (segment.p_type == PT_GNU_EH_FRAME)
			find_starts(file, &segment);
	}
	file->cfi = dwarf_getcfi_elf(file->elf);
	return file;
}

void elf_file_build_id(const struct elf_file *file, char id[static 2 * BUILD_ID_BYTES + 1])
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);

	*id = '\0';
	for (ssize_t i = 0; i < size && size <= BUILD_ID_BYTES; i++)
		snprintf(id + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
}

void elf_file_add_debug(struct elf_file *file, int fd)
{
	struct elf_file *debug = elf_file_open(fd);
	char own[2 * BUILD_ID_BYTES + 1], other[2 * BUILD_ID_BYTES + 1];

	if (!debug)
		return;
	elf_file_build_id(file, own);
	elf_file_build_id(debug, other);
	if (!file->debug && strcmp(own, other) == 0)
		file->debug = debug;
	else
		elf_file_close(debug);
}

/* Of a function's names, people know the global one with the fewest underscores: read, not __read.
 */
static uint64_t rank_of(const GElf_Sym *symbol, const char *name)
{
	return (uint64_t)(symbol->st_size > 0) << 32 |
	       (uint64_t)(GELF_ST_BIND(symbol->st_info) != STB_LOCAL) << 24 |
	       (uint64_t)(name[0] != '_') << 17 |
	       (uint64_t)(name[0] != '_' || name[1] != '_') << 16 |
	       (GELF_ST_BIND(symbol->st_info) == STB_GLOBAL);
}

/* elf_strptr() would measure each name, and few of them are ever wanted. */
static void add_table(struct symbols *symbols, Elf_Data *table, const Elf_Data *names)
{
	const char *text = names ? names->d_buf : NULL;
	GElf_Sym symbol;

	if (!table || !text || names->d_size == 0 || text[names->d_size - 1])
		return;
	for (int i = 0; gelf_getsym(table, i, &symbol); i++)
		if ((GELF_ST_TYPE(symbol.st_info) == STT_FUNC ||
		     GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC) &&
		    symbol.st_shndx != SHN_UNDEF && symbol.st_name > 0 &&
		    symbol.st_name < names->d_size)
			ARRAY_ADD(*symbols,
				  {symbol.st_value, symbol.st_value + symbol.st_size,
				   text + symbol.st_name, rank_of(&symbol, text + symbol.st_name)});
}

static void add_symbols(struct symbols *symbols, Elf *elf, unsigned type)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			add_table(symbols, elf_getdata(section, NULL),
				  elf_getdata(elf_getscn(elf, header.sh_link), NULL));
}

static void read_symbols(struct elf_file *file)
{
	file->has_symbols = true;
	add_symbols(&file->symbols, file->elf, SHT_SYMTAB);
	if (file->symbols.count == 0 && file->debug)
		add_symbols(&file->symbols, file->debug->elf, SHT_SYMTAB);
	if (file->symbols.count == 0)
		add_symbols(&file->symbols, file->elf, SHT_DYNSYM);
	symbols_sort(&file->symbols);
}

static uint64_t start_at(const struct elf_file *file, size_t index)
{
	int32_t offset;

	memcpy(&offset, file->starts + 8 * index, sizeof(offset));
	return file->starts_base + (uint64_t)(int64_t)offset;
}

static void narrow(struct code_facts *facts, uint64_t address, uint64_t bound)
{
	if (bound <= address && bound > facts->begin)
		facts->begin = bound;
	if (bound > address && bound < facts->end)
		facts->end = bound;
}

/* The last start of a function with a rule, or 0. */
static uint64_t find_start(const struct elf_file *file, uint64_t address, struct code_facts *facts)
{
	size_t low = 0, high = file->start_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		narrow(facts, address, start_at(file, middle));
		if (start_at(file, middle) > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low > 0 ? start_at(file, low - 1) : 0;
}

/* A stripped file has few symbols, and the nearest is not the name of the code between them. */
static void find_name(struct elf_file *file, uint64_t address, uint64_t start,
		      struct code_facts *facts)
{
	size_t before = symbols_count_before(&file->symbols, address);
	const struct symbol *symbol = before > 0 ? &file->symbols.at[before - 1] : NULL;

	if (before < file->symbols.count)
		narrow(facts, address, file->symbols.at[before].begin);
	if (!symbol)
		return;
	narrow(facts, address, symbol->begin);
	narrow(facts, address, symbol->end);
	if (address < symbol->end || (symbol->end == symbol->begin && symbol->begin >= start))
		demangle(symbol->name, facts->name);
}

static bool has_debug_frame(const struct elf_file *file)
{
	GElf_Shdr header;
	size_t names;

	if (!file || elf_getshdrstrndx(file->elf, &names) != 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) &&
		    strcmp(elf_strptr(file->elf, names, header.sh_name) ?: "", ".debug_frame") == 0)
			return true;
	return false;
}

/* Opening a file's DWARF inflates all of it, so that is done only if it has what is wanted. */
static Dwarf_CFI *debug_frame_of(struct elf_file *file)
{
	const struct elf_file *owner = file->has_tried_dwarf          ? NULL
				       : has_debug_frame(file)        ? file
				       : has_debug_frame(file->debug) ? file->debug
								      : NULL;

	file->has_tried_dwarf = true;
	if (owner)
		file->dwarf = dwarf_begin_elf(owner->elf, DWARF_C_READ, NULL);
	return file->dwarf ? dwarf_getcfi(file->dwarf) : NULL;
}

static void describe(struct elf_file *file, uint64_t address, struct code_facts *facts)
{
	uint64_t start = find_start(file, address, facts), begin, end;
	bool has_rule = cfi_find_rule(file->cfi, address, &facts->rule, &begin, &end);

	facts->start = has_rule ? start : 0;
	if (has_rule || cfi_find_rule(debug_frame_of(file), address, &facts->rule, &begin, &end)) {
		narrow(facts, address, begin);
		narrow(facts, address, end);
	} else {
		/* Nothing says where the last rule before it ends, nor where .debug_frame's next
		 * begins. */
		narrow(facts, address, address);
		narrow(facts, address, file->dwarf || !file->starts ? address + 1 : file->entry);
		narrow(facts, address, file->entry + ENTRY_BYTES);
		facts->rule.is_outermost = address - file->entry < ENTRY_BYTES;
	}
	find_name(file, address, start, facts);
	/* Go's rules do not say where a stack ends. */
	facts->rule.is_outermost |= strcmp(facts->name, "runtime.goexit") == 0 ||
				    strcmp(facts->name, "runtime.goexit.abi0") == 0;
}

void elf_file_describe(struct elf_file *file, uint64_t offset, struct code_facts *facts)
{
	*facts = (struct code_facts){offset, .end = offset + 1};
	if (!file->has_symbols)
		read_symbols(file);
	ARRAY_EACH (load, file->loads) {
		uint64_t shift = load->p_vaddr - load->p_offset;

		if (offset - load->p_offset >= load->p_filesz)
			continue;
		facts->begin = load->p_vaddr;
		facts->end = load->p_vaddr + load->p_filesz;
		describe(file, offset + shift, facts);
		facts->begin -= shift;
		facts->end -= shift;
		return;
	}
}

void elf_file_close(struct elf_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	dwarf_cfi_end(file->cfi);
	elf_file_close(file->debug);
	elf_end(file->elf);
	close(file->fd);
	FREE_ALL(file->symbols.at, file->loads.at, file);
}
