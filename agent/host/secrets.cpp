#include "agent/host/secrets.hpp"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <vector>

#include "common/error.hpp"
#include "common/text.hpp"
#include "proto/app.hpp"

namespace discobench {
namespace {

/// A shorter secret is hidden only as a whole word, or the rest of the line could not be read.
constexpr std::size_t shortest_within_words = 6;
constexpr std::size_t shortest_inherited_word = 8;
constexpr std::size_t shortest_field = 4;

bool is_letter_or_digit(unsigned char c) {
  return std::isalnum(c) != 0;
}

bool is_harmless(std::string_view word) {
  const bool is_number = std::ranges::all_of(word, [](unsigned char c) { return std::isdigit(c) != 0; });
  return word == "true" || word == "false" ||
         (word.size() <= 3 && (is_number || std::ranges::none_of(word, is_letter_or_digit)));
}

std::vector<std::string> split_at(std::string text, std::string_view separators) {
  std::ranges::replace_if(text, [&](char c) { return separators.find(c) != std::string_view::npos; }, ' ');
  return split(text, ' ');
}

/// Split also at what a program escapes when it quotes a text, and at the placeholders, which are filled in.
/// A program takes a URL, XML, JSON or a list apart, so the fields of those are words too.
std::vector<std::string> words_in(std::string text) {
  for (const std::string name : app_placeholders) {
    text = replace_all(std::move(text), "{" + name + "}", " ");
  }
  std::vector<std::string> words;
  for (const std::string& word : split_at(std::move(text), "\t\r\n\"'\\=;")) {
    words.push_back(word);
    const bool is_no_path = word.find("://") != std::string::npos || word.find('<') != std::string::npos;
    std::ranges::copy_if(split_at(word, std::string("<>:@,&?#()[]{}|") + (is_no_path ? "/" : "")),
                         std::back_inserter(words),
                         [](const std::string& field) { return field.size() >= shortest_field; });
  }
  return words;
}

bool stands_alone(std::string_view text, std::size_t at, std::size_t size) {
  const auto joins = [&](std::size_t place) {
    return place > 0 && place < text.size() && is_letter_or_digit(text[place - 1]) &&
           is_letter_or_digit(text[place]);
  };
  return !joins(at) && !joins(at + size);
}

}  // namespace

std::string short_hash(std::string_view value, std::string_view salt) {
  constexpr std::uint64_t cost = 4096;  // 4 MiB, and some 10 ms
  std::array<unsigned char, 2> digest{};
  if (EVP_PBE_scrypt(value.data(), value.size(), reinterpret_cast<const unsigned char*>(salt.data()),
                     salt.size(), cost, 8, 1, 0, digest.data(), digest.size()) != 1) {
    throw failure("OpenSSL cannot hash with scrypt");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

void Secrets::add(std::string_view secret, const std::string& label) {
  if (!is_harmless(secret)) {
    labels_.emplace(secret, label);
    const std::string in_xml = replace_all(std::string(secret), "&", "&amp;");
    labels_.emplace(replace_all(replace_all(in_xml, "<", "&lt;"), ">", "&gt;"), label);
  }
}

void Secrets::add_argument(std::string_view argument) {
  for (const std::string& word : words_in(std::string(argument))) {
    add(word, "***");
  }
}

void Secrets::add_variable(std::string_view variable, std::size_t shortest_word) {
  const std::string name(variable.substr(0, variable.find('=')));
  const std::string value(variable.substr(std::min(variable.size(), name.size() + 1)));
  const std::string label = "${" + name + "}";
  if (value.size() > 2 && std::ranges::any_of(value, is_letter_or_digit)) {
    add(value, label);
  } else if (!is_harmless(value)) {
    add(variable, name + "=" + label);
  }
  for (const std::string& word : words_in(value)) {
    if (word.size() >= shortest_word) {
      add(word, label);
    }
  }
}

void Secrets::add_variable(std::string_view variable) {
  add_variable(variable, 1);
}

void Secrets::add_inherited(std::string_view variable) {
  add_variable(variable, shortest_inherited_word);
}

std::string Secrets::hidden(std::string_view text, bool cut_short) const {
  // Secrets may overlap, so all are marked before any is replaced. The longest gives the label.
  std::vector<const std::pair<const std::string, std::string>*> owners(text.size());
  for (const auto& entry : labels_) {
    const std::string& secret = entry.first;
    const auto mark = [&](std::size_t at, std::size_t size) {
      for (std::size_t place = at; place < at + size; ++place) {
        if (owners[place] == nullptr || owners[place]->first.size() < secret.size()) {
          owners[place] = &entry;
        }
      }
    };
    for (auto at = text.find(secret); at != std::string_view::npos; at = text.find(secret, at + 1)) {
      if (secret.size() >= shortest_within_words || stands_alone(text, at, secret.size())) {
        mark(at, secret.size());
      }
    }
    for (std::size_t size = cut_short ? std::min(secret.size(), text.size()) : 0; size > 0; --size) {
      if (secret.starts_with(text.substr(text.size() - size))) {
        mark(text.size() - size, size);
        break;
      }
    }
  }
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (owners[at] == nullptr) {
      shown += text[at];
    } else if (at == 0 || owners[at - 1] != owners[at]) {
      shown += owners[at]->second;
    }
  }
  return shown;
}

}  // namespace discobench
