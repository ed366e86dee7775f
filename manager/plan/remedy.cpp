#include "manager/plan/remedy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/schema/notice.hpp"
#include "common/text.hpp"

namespace discobench {
namespace {

std::string cure_in_words(const Cure& cure) {
  std::string keys;
  for (std::size_t place = 0; place < cure.keys.size(); ++place) {
    keys += place == 0 ? "set " : (place + 1 == cure.keys.size() ? " and " : ", ");
    keys += fmt::format("`{}: {}`", cure.keys[place].first, cure.keys[place].second);
  }
  return cure.action + (cure.action.empty() || keys.empty() ? "" : ", and ") + keys;
}

}  // namespace

Cure Cure::with(const Cure& other) const {
  Cure both = *this;
  for (const auto& key : other.keys) {
    if (!empty() && std::ranges::none_of(keys, [&](const auto& own) { return own.first == key.first; })) {
      both.keys.push_back(key);
    }
  }
  return both;
}

std::string in_words(const Remedy& remedy) {
  std::vector<std::string> alternatives;
  for (const Cure& cure : remedy) {
    if (!cure.empty()) {
      alternatives.push_back(cure_in_words(cure));
    }
  }
  return join(alternatives, "; or ");
}

std::string with_remedy(const std::string& text, const Remedy& remedy) {
  const std::string words = in_words(remedy);
  return words.empty() ? text : text + ": " + words;
}

v1::Notice with_remedy(v1::Notice notice, const Remedy& remedy) {
  return with_remedy_in_words(std::move(notice), in_words(remedy));
}

}  // namespace discobench
