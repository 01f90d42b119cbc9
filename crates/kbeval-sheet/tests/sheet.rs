//! Files as people save them, and tables that come back as they were written.

use kbeval_sheet::{Reader, Table};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

fn reader() -> Reader<'static> {
    Reader::new(|name| ["id", "question"].contains(&name))
}

fn cells(bytes: &[u8]) -> Vec<Vec<String>> {
    let table = reader().parse(bytes, "t").unwrap().remove(0);
    assert_eq!(table.header[..2], ["id", "question"]);
    table.rows.into_iter().map(|row| row.cells).collect()
}

#[test]
fn every_way_of_saving_reads_alike() {
    let clean = "id,question\n7,\"Café, £5; “ok”?\"\n";
    let utf16 = |order: fn(u16) -> [u8; 2], mark: &str| {
        format!("{mark}{clean}").encode_utf16().flat_map(order).collect::<Vec<_>>()
    };
    for bytes in [
        clean.into(),
        format!("\u{feff}{clean}\n\n,\n").into(),
        clean.replace('\n', "\r").into(),
        "id , question\r\n7 , \"Café, £5; “ok”?\" ".into(),
        "Set A, March, v2\t\n\nid\tquestion\t\n7\tCafé, £5; “ok”?\nid\tquestion\n".into(),
        "sep=|\nid|question\n7|Café, £5; “ok”?".into(),
        b"id;question\n7;\"Caf\xe9, \xa35; \x93ok\x94?\"".into(),
        utf16(u16::to_le_bytes, "\u{feff}"),
        utf16(u16::to_le_bytes, ""),
        utf16(u16::to_be_bytes, ""),
    ] {
        assert_eq!(cells(&bytes), [["7", "Café, £5; “ok”?"]], "{:?}", String::from_utf8_lossy(&bytes));
    }
    let russian = "Сколько дней хранятся удалённые проекты в корзине?";
    assert_eq!(cells(&encoding_rs::WINDOWS_1251.encode(&format!("id;question\n1;{russian}")).0), [["1", russian]]);
    assert_eq!(cells(b"id\tquestion\n1\t\"Pro\" plan?"), [["1", "\"Pro\" plan?"]]);
}

#[test]
fn rows_are_numbered_as_a_spreadsheet_shows_them() {
    let table =
        reader().parse(b"title\r\n\r\nid,question\r\n1,\"two\r\nlines\"\r\n\r\n2,b,stray", "t").unwrap().remove(0);
    assert_eq!(
        table.rows.iter().map(|row| (row.number, row.cell(1))).collect::<Vec<_>>(),
        [(4, "two\nlines"), (6, "b")]
    );
    assert_eq!((&*table.header[2], table.header_width), ("column C", 2));
}

#[test]
fn damage_is_named_and_never_read_past() {
    for (bytes, message) in [
        (&b"id,question\n1,\"open\n2,next\n"[..], "t, row 2: a cell opens a quotation mark"),
        (b"id,question\n1,\"open\n2,\"next\"\n", "t, row 2: a cell opens a quotation mark"),
        (b"id,question\n1,caf\xc3\xa9 \xc3\xa9\n2,caf\xe9\n", "t, line 3: it is not valid UTF-8"),
        (b"\n,\n", "t: it is empty"),
        (b"PK\x03\x04 cut short", "t: it cannot be read as xlsx"),
        (b"\xd0\xcf\x11\xe0", "t: it is an old .xls file"),
    ] {
        let error = reader().parse(bytes, "t").unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_workbook_reads_as_it_looks() -> Result<(), rust_xlsxwriter::XlsxError> {
    let (mut book, format) = (Workbook::new(), |code: &str| Format::new().set_num_format(code));
    let sheet = book.add_worksheet();
    sheet.write(0, 0, "Title")?.write_row(2, 0, ["id", "question", "share", "due", "topic"])?;
    sheet.write(3, 0, 7.0)?.write(3, 1, 0.1 + 0.2)?.write_with_format(3, 2, 0.07, &format("0%"))?;
    sheet.write_with_format(3, 3, &ExcelDateTime::from_ymd(2026, 3, 4)?, &format("dd/mm/yyyy"))?;
    sheet.write_with_format(4, 0, 8, &format("000"))?.write(4, 1, true)?.merge_range(
        3,
        4,
        4,
        4,
        "pay",
        &Format::new(),
    )?;
    book.add_worksheet().set_hidden(true).write(0, 0, "question")?;
    let bytes = book.save_to_buffer()?;
    assert_eq!(cells(&bytes), [["7", "0.3", "7%", "2026-03-04", "pay"], ["008", "true", "", "", "pay"]]);
    assert_eq!(reader().parse(&bytes, "t").unwrap().len(), 1);
    assert!(
        reader().max_workbook_bytes(1000).parse(&bytes, "t").unwrap_err().cause.contains("max_workbook_bytes = 1000")
    );
    Ok(())
}

#[test]
fn no_cell_becomes_a_formula() {
    let (table, mut csv, mut xlsx) =
        (Table::new(["id", "question"], [["=2+3", "@SUM(A1)"], ["-5", "-inf"]]), Vec::new(), Vec::new());
    table.write_csv(&mut csv).and(table.write_xlsx(&mut xlsx)).unwrap();
    assert_eq!(String::from_utf8(csv).unwrap(), "\u{feff}id,question\r\n'=2+3,'@SUM(A1)\r\n-5,'-inf\r\n");
    let mut book: calamine::Xlsx<_> = calamine::Reader::new(std::io::Cursor::new(xlsx)).unwrap();
    assert!(calamine::Reader::worksheet_formula(&mut book, "Sheet1").unwrap().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back(texts in prop::collection::vec("['=+@\"é<-]([a ,;\t\n\"'|\u{1}&]|_x0041_|]]>){0,8}z", 1..6)) {
        let rows: Vec<_> = texts.iter().map(|text| vec!["1".to_owned(), text.clone()]).collect();
        let (table, mut csv, mut xlsx) = (Table::new(["id", "question"], rows.clone()), Vec::new(), Vec::new());
        table.write_csv(&mut csv).and(table.write_xlsx(&mut xlsx)).unwrap();
        prop_assert_eq!(&cells(&csv), &rows);
        prop_assert_eq!(&cells(&xlsx), &rows);
    }

    #[test]
    fn no_bytes_cause_a_panic(bytes in prop::collection::vec(prop::sample::select(&b"\",;\r\n \0a\xff\xfe\xc3"[..]), 0..24)) {
        prop_assert!(reader().parse(&bytes, "t").map_or_else(|error| !error.cause.is_empty(), |tables| tables.len() == 1));
    }
}
