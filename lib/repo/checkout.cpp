#include "repo/checkout.h"

#include <algorithm>

#include "repo/describe_source.h"
#include "suite/counterpart.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/git.h"
#include "support/installation.h"
#include "support/secrets.h"

namespace opgate::repo {
namespace {

constexpr std::string_view head_code_complaint = "the base would load code from the head's tree";

std::string built_in_name(DeviceKind device) {
  return fmt::format("libopgate-kernels-{}.so", name_of(device));
}

}  // namespace

void Checkout::set_head(const Checkout& head, const fs::path& its_top) {
  head_top = its_top;
  head_folder = head.location.folder;
  has_heads_python = variables == head.variables && suite.python == head.suite.python;
}

fs::path file_of(const Checkout& checkout, const suite::Provider& provider) {
  if (!provider.path.starts_with(shipped_prefix)) return checkout.location.folder / provider.path;
  const fs::path path = runtime_folder() / "providers" / provider.path.substr(shipped_prefix.size());
  return fs::is_directory(path) ? path / "__init__.py" : fs::path(path.string() + ".py");
}

std::string remedy_for_missing_provider(const suite::Suite& suite) {
  return suite.build.empty() ? "Build it, or correct the path." : "Build it with: " + suite.build;
}

std::optional<fs::path> own_built_in_file(const Checkout& checkout, DeviceKind device) {
  for (const suite::Provider& provider : checkout.suite.providers) {
    if (provider.name == built_in_provider && !checkout.location.built_in)
      return checkout.location.folder / provider.path / built_in_name(device);
  }
  return std::nullopt;
}

fs::path built_in_file(const Checkout& checkout, DeviceKind device) {
  // A head that was built elsewhere uses the kernels of the opgate that is running. A base never may.
  const std::optional<fs::path> own = own_built_in_file(checkout, device);
  if (own && (fs::exists(*own) || !checkout.head_top.empty())) return *own;
  return runtime_folder() / built_in_name(device);
}

Checkout open_checkout(const suite::Location& location, Variables variables) {
  const std::optional<Git> git = Git::find(location.folder);
  Source source = git ? describe_source(*git) : Source();
  source.experiment = !variables.empty();
  for (const auto& [name, value] : variables)
    source.variables = sha256(
        fmt::format("{} {}={}", source.variables, name, is_secret_name(name) ? "" : redact_secrets(value)));
  return {location, suite::load(location), git ? git->root() : location.folder, std::move(variables), source};
}

std::optional<Checkout> open_base(const fs::path& folder, const Checkout& head, Variables variables) {
  if (!fs::is_directory(folder)) fail("the base {} is not a folder.", display_path(folder));
  const fs::path root = fs::canonical(folder);
  std::optional<suite::Location> location =
      root == head.location.folder ? head.location : suite::counterpart_in(folder, head.location);
  if (!location && !head.suite.own.empty()) {
    const fs::path inside = root / head.location.folder.lexically_relative(head.top);
    const fs::path own = fs::is_directory(inside) ? fs::canonical(inside) : root;
    location = {.file = own / suite::file_name,
                .folder = own,
                .lender = fs::exists(head.location.file) ? head.location.file : ""};
  }
  if (!location) return std::nullopt;
  location->flags = head.location.flags;

  Checkout base = open_checkout(*location, std::move(variables));
  base.source.pull_request.clear();
  if (fs::equivalent(base.location.folder, head.location.folder)) {
    if (base.variables != head.variables) return base;
    fail("{}: both are {}. Name another checkout or a git ref, or make the sides differ with --base-env.",
         head_code_complaint, head.location.folder.string());
  }
  // A base that is a plain folder inside some repository is not that repository's commit.
  const bool own_repository = base.top != head.top && is_inside(base.top, root);
  if (!own_repository && (base.top == head.top || is_inside(head.top, base.top))) {
    base.top = root;
    base.source = {.experiment = base.source.experiment};
  }
  base.set_head(head, is_inside(base.top, head.top) && !own_repository ? head.location.folder : head.top);
  return base;
}

void refuse_head_code(const Checkout& checkout, const fs::path& file) {
  if (checkout.head_top.empty() || !is_inside(file, checkout.head_top)) return;
  if (is_inside(checkout.top, checkout.head_top) && is_inside(file, checkout.top)) return;
  fail("{}: {}. Each side must use its own, so make the path relative to the suite.", head_code_complaint,
       fs::weakly_canonical(file).string());
}

std::vector<ProviderFile> provider_files(const Checkout& checkout, DeviceKind device) {
  std::vector<ProviderFile> files;
  const auto add = [&](const std::string& name, const fs::path& path, int line) {
    if (!fs::is_regular_file(path)) {
      fail("{}{}: the provider '{}' is missing: there is no file {}. {}", checkout.suite.display_name,
           line > 0 ? fmt::format(":{}", line) : "", name, path.lexically_normal().string(),
           remedy_for_missing_provider(checkout.suite));
    }
    files.push_back({name, path.lexically_normal()});
  };
  const fs::path built_in = built_in_file(checkout, device);
  add(std::string(built_in_provider), built_in, 0);
  if (built_in != runtime_folder() / built_in.filename()) refuse_head_code(checkout, built_in);
  for (const suite::Provider& provider : checkout.suite.providers) {
    if (provider.name == built_in_provider) continue;
    add(provider.name, file_of(checkout, provider), provider.line);
    if (!provider.path.starts_with(shipped_prefix)) refuse_head_code(checkout, files.back().path);
  }
  // A process has one library of a name, so a provider's own cuBLAS or OpenBLAS must be loaded first.
  std::rotate(files.begin(), files.begin() + 1, files.end());
  return files;
}

bool borrows_built_in(const Checkout& checkout, DeviceKind device) {
  const std::optional<fs::path> own = own_built_in_file(checkout, device);
  return own && !fs::exists(*own);
}

}  // namespace opgate::repo
