//! Tables for people: aligned columns without borders, which `grep` and `awk` can read too.

use std::fmt;

use comfy_table::{CellAlignment, presets};

use crate::terminal::escaped;

pub struct TextTable(comfy_table::Table);

impl TextTable {
    /// A heading that starts with `>` marks a column of numbers, which is set flush right.
    pub fn new(headings: &[&str]) -> Self {
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING);
        table.set_header(headings.iter().map(|heading| heading.trim_start_matches('>')));
        for (column, heading) in table.column_iter_mut().zip(headings) {
            column.set_padding((0, 2));
            if heading.starts_with('>') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Self(table)
    }

    /// Cells may hold other people's text.
    pub fn row<T: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = T>) {
        self.0.add_row(cells.into_iter().map(|cell| escaped(cell.as_ref())));
    }
}

impl fmt::Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.trim_fmt())
    }
}

#[cfg(test)]
mod tests {
    use super::TextTable;

    #[test]
    fn aligns_wide_characters_and_keeps_a_cell_on_one_line() {
        let mut table = TextTable::new(&["NAME", ">FILES"]);
        table.row(["表表表", "7"]);
        table.row(["a\nb", "12"]);
        assert_eq!(table.to_string(), "NAME    FILES\n表表表      7\na\\nb       12");
    }
}
