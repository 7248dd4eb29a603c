#include "binary/linkage.h"

#include <array>

#include "binary/elf_file.h"
#include "support/digest.h"
#include "support/lists.h"
#include "support/text.h"

namespace opgate::binary {
namespace {

std::string launch_attributes_in(std::string_view list) {
  constexpr char with_payload = 4;
  constexpr std::array<char, 5> wanted{0x05, 0x10, 0x3d, 0x3e,
                                       0x3f};  // most and required threads; three of clusters
  std::string attributes;
  for (std::size_t start = 0; start + 4 <= list.size();) {
    const std::size_t size =
        4U + (list[start] == with_payload ? record_at<std::uint16_t>(list, start + 2) : 0U);
    if (contains(wanted, list[start + 1])) attributes += slice(list, start, size);
    start += size;
  }
  return attributes;
}

/// The offset and the target of each relocation of a section, in the order of its tables.
std::vector<std::pair<std::uint64_t, const Symbol*>> relocations_in(const ElfFile& file,
                                                                    std::string_view section,
                                                                    const std::vector<Symbol>& symbols) {
  std::vector<std::pair<std::uint64_t, const Symbol*>> relocations;
  for (const auto& [prefix, size] : {std::pair{".rela", sizeof(Elf64_Rela)}, {".rel", sizeof(Elf64_Rel)}}) {
    const std::string_view table = file.section(prefix + std::string(section)).bytes;
    for (std::size_t start = 0; start < table.size(); start += size) {
      const auto relocation = record_at<Elf64_Rel>(table, start);
      if (const std::size_t index = ELF64_R_SYM(relocation.r_info); index < symbols.size())
        relocations.emplace_back(relocation.r_offset, &symbols[index]);
    }
  }
  return relocations;
}

/// What the pointers in a section lead to, by their offsets.
std::map<std::uint64_t, const Symbol*> pointers_in(const ElfFile& file, std::string_view section,
                                                   const std::vector<Symbol>& symbols) {
  std::map<std::uint64_t, const Symbol*> targets;
  for (const auto& [offset, target] : relocations_in(file, section, symbols)) targets[offset] = target;
  return targets;
}

std::string name_of(const Symbol& symbol) {
  return demangled_name(std::string(symbol.name));
}

DeviceVariables variables_in(const ElfFile& file, const std::vector<Symbol>& symbols) {
  DeviceVariables variables;
  for (const Symbol& symbol : symbols) {
    const bool is_constant = symbol.section == ".nv.constant3";
    if (!is_users_variable(symbol.name) || (!is_constant && !symbol.section.starts_with(".nv.global")))
      continue;
    std::string value(slice(file.section(symbol.section).bytes, symbol.address, symbol.size));
    for (const auto& [offset, target] : pointers_in(file, symbol.section, symbols)) {
      if (offset - symbol.address < symbol.size && is_users_variable(target->name)) value += name_of(*target);
    }
    (is_constant ? variables.constant : variables.global)[name_of(symbol)] = std::move(value);
  }
  variables.constant_bank = file.section(".nv.constant3").bytes;
  for (const auto& [offset, target] : pointers_in(file, ".nv.constant4", symbols)) {
    if (const auto value = variables.global.find(name_of(*target)); value != variables.global.end())
      variables.address_bank += value->second;
  }
  std::string all = variables.constant_bank + variables.address_bank;
  for (const auto& [name, value] : variables.global) all += value;
  variables.digest = sha256(all);
  return variables;
}

}  // namespace

bool is_users_variable(std::string_view name) {
  return !name.empty() && !name.starts_with('$') && !name.starts_with('.') && !name.starts_with("__unnamed");
}

std::vector<LinkedKernel> linked_kernels_in(std::string_view cubin) {
  const ElfFile file(cubin);
  std::vector<Kernel> kernels = kernels_in(cubin);
  if (kernels.empty()) return {};
  const std::vector<Symbol> symbols = file.symbols();
  const auto variables = std::make_shared<const DeviceVariables>(variables_in(file, symbols));
  std::vector<LinkedKernel> linked;
  for (Kernel& kernel : kernels) {
    LinkedKernel one{
        .launch_attributes = launch_attributes_in(file.section(".nv.info." + kernel.symbol).bytes),
        .variables = variables};
    for (const auto& [offset, target] : relocations_in(file, ".text." + kernel.symbol, symbols)) {
      if (is_users_variable(target->name)) one.references.push_back(name_of(*target));
    }
    one.kernel = std::move(kernel);
    linked.push_back(std::move(one));
  }
  return linked;
}

}  // namespace opgate::binary
