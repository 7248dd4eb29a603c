// One side's code: a suite, and the tree in which its providers lie.
#pragma once

#include <memory>

#include "suite/suite.h"
#include "support/descriptor.h"
#include "support/environment.h"

namespace opgate::repo {

/// What --harness-from lays over a commit. Paths are as git names them.
struct HarnessOverlay {
  std::string commit;
  std::vector<std::string> files;
  std::vector<std::string> changed;   ///< those that the commit lacks, or has with other contents
  std::vector<std::string> replaced;  ///< the latter, without the suite: a kernel may have been in them
};

struct Checkout {
  suite::Location location;
  suite::Suite suite;
  fs::path top;         ///< of its repository or, without one, the suite's folder
  Variables variables;  ///< set for this side alone
  Source source;
  /// On a base in a tree of its own: the head's top and suite folder. It may load no code from there.
  fs::path head_top;
  fs::path head_folder;
  bool has_heads_python = false;  ///< on such a base: it sees the head's installed packages
  fs::path base_top;              ///< on a head whose base is another folder, from which it may load no code
  std::optional<HarnessOverlay> overlay;
  std::shared_ptr<const Descriptor> lease;  ///< keeps a cached tree from being removed
  bool may_be_stale = false;                ///< opgate may not build it, so it checks what the workers load

  /// Makes this a base, which may load no code from under `its_top`.
  void set_head(const Checkout& head, const fs::path& its_top);
};

Checkout open_checkout(const suite::Location& location, Variables variables = {});

/// The base in `folder`: another checkout, or the folder that holds its suite. Nothing where it has no suite.
/// The head's own folder is refused unless the sides' variables differ.
std::optional<Checkout> open_base(const fs::path& folder, const Checkout& head, Variables variables = {});

struct ProviderFile {
  std::string name;
  fs::path path;
  [[nodiscard]] bool is_python() const { return path.extension() == ".py"; }
};

/// The built-in provider last. One that is missing, or that a base would take from the head, is an Error.
std::vector<ProviderFile> provider_files(const Checkout& checkout, DeviceKind device);

/// The file that a line of [providers] names, whether or not it exists. Not for the built-in provider.
fs::path file_of(const Checkout& checkout, const suite::Provider& provider);
std::string remedy_for_missing_provider(const suite::Suite& suite);

/// Starts the path of a provider that ships with opgate.
inline constexpr std::string_view shipped_prefix = "opgate:";

/// Where the suite says that this checkout builds the built-in provider, if it does.
std::optional<fs::path> own_built_in_file(const Checkout& checkout, DeviceKind device);
/// The built-in provider that this checkout uses: its own, or the running opgate's.
fs::path built_in_file(const Checkout& checkout, DeviceKind device);
/// Whether the suite names its own build of the built-in provider, which this checkout lacks.
bool borrows_built_in(const Checkout& checkout, DeviceKind device);

/// An Error where `file`, which a worker of this checkout has loaded or would load, is the head's.
void refuse_head_code(const Checkout& checkout, const fs::path& file);

}  // namespace opgate::repo
