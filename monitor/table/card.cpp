#include "monitor/table/card.hpp"

#include <array>

#include "monitor/table/formats.hpp"

namespace discobench {

std::string class_of(Tone tone) {
  constexpr std::array classes{"", "good", "warn", "bad"};
  return classes.at(static_cast<std::size_t>(tone));
}

v1::TableCard card_of(const std::string& key, const Table& table) {
  using Kind = ColumnType::Kind;
  v1::TableCard card;
  card.set_key(key);
  card.set_title(table.title);
  card.set_note(table.note);
  card.set_csv(table.csv.empty() ? csv_of(table) : table.csv);
  const std::vector<std::size_t> places = table.shown();
  for (const std::size_t place : places) {
    const Table::Column& column = table.columns[place];
    v1::TableCard::Column& sent = *card.add_columns();
    sent.set_title(column.title);
    sent.set_group(column.group);
    sent.set_name(column.type.kind == Kind::scaled ? column.name : "");
    sent.set_numeric(column.type.is_figure() || column.type.kind == Kind::number);
    sent.set_prose(column.type.kind == Kind::prose);
  }
  for (std::size_t number = 0; number < table.rows.size(); ++number) {
    const Table::Row& row = table.rows[number];
    v1::TableCard::Row& sent = *card.add_rows();
    for (const std::size_t place : places) {
      sent.add_cells(table.words_at(number, place));
      if (table.columns[place].type.kind == Kind::scaled) {
        sent.add_exact(to_text(row.cells[place].value));
      }
    }
    sent.set_stalled(row.stalled);
    sent.set_saturated(row.saturated);
    sent.set_remark(row.remark);
    sent.set_tone(class_of(row.tone));
  }
  return card;
}

}  // namespace discobench
