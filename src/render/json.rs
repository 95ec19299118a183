//! For programs. Rows are written as they are made, one to a line, and times as exact decimals.

use std::io::{self, Write};

use crate::report::{Report, SCHEMA_VERSION, Table, Value, notices_table};

fn push_text(line: &mut String, text: &str) {
    if text.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
        line.push_str(&serde_json::Value::from(text).to_string());
    } else {
        line.extend(["\"", text, "\""]);
    }
}

fn push_list<T>(line: &mut String, items: &[T], push: impl Fn(&mut String, &T)) {
    line.push('[');
    for (index, item) in items.iter().enumerate() {
        line.push_str(if index > 0 { ", " } else { "" });
        push(line, item);
    }
    line.push(']');
}

pub fn push_object<V: std::borrow::Borrow<Value>>(line: &mut String, members: impl Iterator<Item = (&'static str, V)>) {
    line.push('{');
    for (index, (key, value)) in members.enumerate() {
        line.push_str(if index > 0 { ", \"" } else { "\"" });
        line.push_str(key);
        line.push_str("\": ");
        push_value(line, value.borrow());
    }
    line.push('}');
}

fn push_value(line: &mut String, value: &Value) {
    match value {
        _ if value.push_plain_number(line) => {}
        Value::Bool(yes) => line.push_str(if *yes { "true" } else { "false" }),
        Value::Text(text) | Value::Figure(text) => push_text(line, text),
        Value::Ranks(ranks) => push_list(line, ranks, |line, &rank| push_value(line, &rank.into())),
        Value::Histogram(counts) => push_list(line, counts, |line, &count| push_value(line, &count.into())),
        Value::List(items) => push_list(line, items, push_value),
        Value::Object(members) => push_object(line, members.iter().map(|(key, value)| (*key, value))),
        _ => line.push_str("null"),
    }
}

pub fn write(report: &Report, top: Option<usize>, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "{{\n  \"schema_version\": {SCHEMA_VERSION},\n  \"format\": \"{}\"", report.format.key())?;
    let mut left_out = Vec::new();
    for (key, value) in &report.fields {
        write_field(key, value, out)?;
    }
    for table in report.tables().filter(|table| table.in_json) {
        let rows = table.pick(top.unwrap_or(0));
        left_out.extend((rows.len() < table.rows).then(|| (table.key, Value::from(table.rows - rows.len()))));
        write_table(table, &rows, out)?;
    }
    if !left_out.is_empty() {
        write_field("rows_left_out", &Value::Object(left_out), out)?;
    }
    for table in [notices_table("findings", &report.findings), notices_table("warnings", &report.warnings)] {
        write_table(&table, &table.pick(0), out)?;
    }
    writeln!(out, "\n}}")
}

fn write_field(key: &str, value: &Value, out: &mut dyn Write) -> io::Result<()> {
    let mut line = String::new();
    push_value(&mut line, value);
    write!(out, ",\n  \"{key}\": {line}")
}

fn write_table(table: &Table, rows: &[usize], out: &mut dyn Write) -> io::Result<()> {
    write!(out, ",\n  \"{}\": [", table.key)?;
    let mut line = String::new();
    for (index, &row) in rows.iter().enumerate() {
        line.clear();
        line.push_str(if index > 0 { ",\n    " } else { "\n    " });
        push_object(&mut line, table.data_columns().map(|column| (column.key, (column.cell)(row))));
        out.write_all(line.as_bytes())?;
    }
    out.write_all(if rows.is_empty() { b"]" } else { b"\n  ]" })
}
