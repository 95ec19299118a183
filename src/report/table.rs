//! A table whose cells are computed when they are printed: it may have a million rows.

use std::rc::Rc;

use super::Value;
use crate::model::Nanos;

pub struct Column<'a> {
    /// Its name in JSON and CSV; empty if it is only for people.
    pub key: &'static str,
    /// Its heading; nothing if it is only for programs.
    pub heading: Option<String>,
    /// May be left out where space is short, the last such column first.
    pub is_minor: bool,
    pub cell: Box<dyn Fn(usize) -> Value + 'a>,
}

pub struct Table<'a> {
    pub key: &'static str,
    pub title: String,
    pub columns: Vec<Column<'a>>,
    pub rows: usize,
    /// How many rows people see unless they ask.
    pub usual_rows: usize,
    /// Off where a field of the same name holds it in another shape.
    pub in_json: bool,
    pub for_people: bool,
    /// The rows from most to least worth showing, where that is not their order.
    importance: Option<Vec<usize>>,
}

pub struct TableBuilder<'a, T> {
    items: Rc<Vec<T>>,
    table: Table<'a>,
}

impl<'a> Table<'a> {
    pub fn of<T>(key: &'static str, title: impl Into<String>, items: Vec<T>) -> TableBuilder<'a, T> {
        let table = Self {
            key,
            title: title.into(),
            columns: Vec::new(),
            rows: items.len(),
            usual_rows: 20,
            in_json: true,
            for_people: true,
            importance: None,
        };
        TableBuilder { items: Rc::new(items), table }
    }

    /// The `top` most important rows, in the table's order. Zero stands for all.
    pub fn pick(&self, top: usize) -> Vec<usize> {
        let count = if top == 0 { self.rows } else { top.min(self.rows) };
        let mut rows = self.importance.as_ref().map_or_else(|| (0..count).collect(), |order| order[..count].to_vec());
        rows.sort_unstable();
        rows
    }

    pub fn data_columns(&self) -> impl Iterator<Item = &Column<'a>> {
        self.columns.iter().filter(|column| !column.key.is_empty())
    }
}

impl<'a, T: 'a> TableBuilder<'a, T> {
    fn add<V: Into<Value>>(mut self, key: &'static str, heading: Option<String>, cell: impl Fn(&T) -> V + 'a) -> Self {
        let items = Rc::clone(&self.items);
        let cell = Box::new(move |row: usize| cell(&items[row]).into());
        self.table.columns.push(Column { key, heading, is_minor: false, cell });
        self
    }

    /// A column for people and programs. An empty heading hides it from people.
    pub fn column<V: Into<Value>>(self, key: &'static str, heading: &str, cell: impl Fn(&T) -> V + 'a) -> Self {
        self.add(key, (!heading.is_empty()).then(|| heading.to_owned()), cell)
    }

    pub fn time<N: Into<Option<Nanos>>>(self, key: &'static str, heading: &str, cell: impl Fn(&T) -> N + 'a) -> Self {
        self.column(key, heading, move |item| Value::time(cell(item)))
    }

    pub fn data<V: Into<Value>>(self, key: &'static str, cell: impl Fn(&T) -> V + 'a) -> Self {
        self.add(key, None, cell)
    }

    pub fn display<V: Into<Value>>(self, heading: &str, cell: impl Fn(&T) -> V + 'a) -> Self {
        self.add("", Some(heading.to_owned()), cell)
    }

    /// Marks the last column as one that may be left out.
    pub fn minor(mut self) -> Self {
        self.table.columns.last_mut().into_iter().for_each(|column| column.is_minor = true);
        self
    }

    pub fn usual_rows(mut self, rows: usize) -> Self {
        self.table.usual_rows = rows;
        self
    }

    pub fn for_people(mut self, shown: bool) -> Self {
        self.table.for_people = shown;
        self
    }

    pub fn not_in_json(mut self) -> Self {
        self.table.in_json = false;
        self
    }

    /// When rows are cut, those with the greatest key stay.
    pub fn keep_greatest<K: Ord>(mut self, key: impl Fn(&T) -> K) -> Self {
        let mut order: Vec<usize> = (0..self.items.len()).collect();
        order.sort_by(|&a, &b| key(&self.items[b]).cmp(&key(&self.items[a])));
        self.table.importance = Some(order);
        self
    }
}

impl<'a, T> TableBuilder<'a, T> {
    pub fn build(self) -> Table<'a> {
        self.table
    }
}
