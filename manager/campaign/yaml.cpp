#include "manager/campaign/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <optional>
#include <sstream>

#include "common/text.hpp"

namespace discobench {
namespace {

constexpr std::size_t max_depth = 32;
constexpr std::size_t max_aliases = 1000;
constexpr std::size_t max_yaml_nodes = 200'000;
constexpr std::size_t max_expanded_bytes = 16 << 20;

using Kind = YamlNode::Kind;

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(std::string_view text, std::string source, std::vector<std::string>* warnings)
      : text_(text), source_(std::move(source)), warnings_(warnings) {
    root_.origin = {source_};
  }

  YamlNode take() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ > max_aliases) {  // yaml-cpp finds endless empty documents in some stray commas
      throw bad_input(at(mark), "this is not valid YAML", "look for a stray comma");
    }
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { OnScalar(mark, "", anchor, ""); }

  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& value) override {
    if (warnings_ == nullptr) {  // Most of an inventory's values are not ours
      require_decoded(value, at(mark));
    }
    YamlNode node{Kind::scalar, at(mark), value};
    node.after_bare_comma = mark.pos > 0 && mark.pos <= std::ssize(text_) && text_[mark.pos - 1] == ',';
    spend(node);
    finish(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (++aliases_ > max_aliases) {
      throw bad_input(at(mark), fmt::format("the file has more than the limit of {} aliases", max_aliases));
    }
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw bad_input(at(mark), "an alias refers to the value that holds it");
    }
    spend_all(found->second, at(mark), open_.size());
    finish(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    std::optional<YamlNode> key;
    std::map<std::string, std::size_t> places;  // Of the keys, among the children
    std::vector<YamlNode> merged;
  };

  [[nodiscard]] Origin at(const YAML::Mark& mark) const {
    return {source_, static_cast<unsigned>(mark.line + 1)};
  }

  void spend(const YamlNode& node, const Origin* blamed = nullptr) {
    bytes_ += node.text.size() + node.key.size();
    // Only a topology is so long that its own size raises these.
    const std::size_t most_nodes = std::max(max_yaml_nodes, text_.size() / 6);
    const std::size_t most_bytes = std::max(max_expanded_bytes, text_.size());
    if (++nodes_ > most_nodes || bytes_ > most_bytes) {
      throw bad_input(
          blamed != nullptr ? *blamed : node.origin,
          fmt::format("with its aliases expanded, the file is past the limit of {} values or {} MiB",
                      most_nodes, most_bytes >> 20U));
    }
  }

  void spend_all(const YamlNode& node, const Origin& blamed, std::size_t depth) {
    check_depth(depth, blamed);
    spend(node, &blamed);
    for (const YamlNode& child : node.children) {
      spend_all(child, blamed, depth + 1);
    }
  }

  static void check_depth(std::size_t depth, const Origin& origin) {
    if (depth > max_depth) {
      throw bad_input(origin, fmt::format("the file nests deeper than the limit of {} levels", max_depth));
    }
  }

  void open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    open_.push_back({{kind, at(mark)}, anchor});
    check_depth(open_.size(), at(mark));
    spend(open_.back().node);
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    for (YamlNode& source : done.merged) {
      if (source.kind != Kind::map) {
        throw bad_input(source.origin, "only a map can be merged with '<<'");
      }
      for (YamlNode& child : source.children) {
        if (done.places.emplace(child.key, done.node.children.size()).second) {
          done.node.children.push_back(std::move(child));
        }
      }
    }
    finish(std::move(done.node), done.anchor);
  }

  void finish(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      spend_all(node, node.origin, 0);
      anchors_[anchor] = node;
    }
    if (open_.empty()) {
      set_root(std::move(node));
      return;
    }
    Open& parent = open_.back();
    if (parent.node.kind == Kind::list) {
      parent.node.children.push_back(std::move(node));
    } else if (!parent.key) {
      if (node.kind != Kind::scalar) {
        throw bad_input(node.origin, "a key must be a word", "is a placeholder such as {{name}} left in?");
      }
      parent.key = std::move(node);
    } else {
      const YamlNode key = *std::move(parent.key);
      parent.key.reset();
      add_entry(parent, key, std::move(node));
    }
  }

  void set_root(YamlNode node) {
    const auto is_empty = [](const YamlNode& one) { return one.kind == Kind::scalar && one.text.empty(); };
    if (is_empty(root_)) {
      root_ = std::move(node);
    } else if (!is_empty(node)) {
      throw bad_input(node.origin, "a second YAML document starts here", "keep one document in a file");
    }
  }

  void add_entry(Open& map, const YamlNode& key, YamlNode value) {
    if (key.text == "<<") {
      if (value.kind == Kind::list) {
        std::ranges::move(value.children, std::back_inserter(map.merged));
      } else {
        map.merged.push_back(std::move(value));
      }
      return;
    }
    const auto [place, added] = map.places.emplace(key.text, map.node.children.size());
    YamlNode& entry = added ? map.node.children.emplace_back() : map.node.children[place->second];
    if (!added && warnings_ == nullptr) {
      throw bad_input(
          key.origin,
          fmt::format("duplicate key {}, first given on line {}", quote(key.text), entry.key_line),
          "keep one; for several values write a list, as [a, b]");
    }
    if (!added) {
      warnings_->push_back(fmt::format("{}:{}: this key replaces the same one on line {}", source_,
                                       key.origin.line, entry.key_line));
    }
    if (value.kind == Kind::scalar && value.text.empty()) {
      value.origin = key.origin;  // A missing value has the line of whatever comes next
    }
    value.key = key.text;
    value.key_line = key.origin.line;
    entry = std::move(value);
  }

  std::string_view text_;
  std::string source_;
  std::vector<std::string>* warnings_;
  YamlNode root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  std::size_t documents_ = 0;
  std::size_t aliases_ = 0;
  std::size_t nodes_ = 0;
  std::size_t bytes_ = 0;
};

/// Undoes what word processors, web pages and editors do to YAML: unbreakable spaces, curly quotes
/// around a value, tabs in the indentation, and the fence of a Markdown code block.
std::string as_meant(const std::string& text) {
  std::vector<std::string> lines = split(replace_all(replace_all(text, "\u00a0", " "), "\u202f", " "), '\n');
  for (std::string& line : lines) {
    if (line.starts_with("```")) {
      line.clear();
    }
    const std::size_t indent = std::min(line.find_first_not_of(" \t"), line.size());
    line = replace_all(line.substr(0, indent), "\t", "    ") + line.substr(indent);
    if (line.find_first_of("\"'") == std::string::npos) {
      for (const auto& [open, close, straight] :
           {std::tuple{"\u201c", "\u201d", "\""}, {"\u2018", "\u2019", "'"}}) {
        const auto first = line.find(open);
        const auto before =
            first == std::string::npos || first == 0 ? first : line.find_last_not_of(' ', first - 1);
        if (before < first && std::string_view(":[,-").find(line[before]) != std::string_view::npos) {
          line = replace_all(replace_all(line, open, straight), close, straight);
        }
      }
    }
  }
  return join(lines, "\n");
}

YamlNode without_lines(YamlNode node) {
  node.origin.line = node.key_line = 0;
  for (YamlNode& child : node.children) {
    child = without_lines(std::move(child));
  }
  return node;
}

}  // namespace

YamlNode parse_yaml(const std::string& text, const std::string& source, std::vector<std::string>* warnings) {
  const std::string meant = as_meant(text);
  std::istringstream stream(meant);
  TreeBuilder builder(meant, source, warnings);
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
    }
  } catch (const YAML::Exception& error) {
    throw bad_input(
        {source, static_cast<unsigned>(std::max(error.mark.line, 0) + 1)},
        "this is not valid YAML: " + error.msg,
        text.find("\n\t") != std::string::npos
            ? "the file is indented with tabs, each taken as 4 spaces: use spaces only"
            : "write `key: value`, with a space after the colon; check the indentation, brackets and quotes");
  }
  return builder.take();
}

YamlNode parse_flag_value(std::string_view text, const std::string& source) {
  const std::string value(trim(text));
  return value.starts_with('[') || value.starts_with('{') ? without_lines(parse_yaml(value, source))
                                                          : YamlNode{Kind::scalar, {source}, value};
}

}  // namespace discobench
