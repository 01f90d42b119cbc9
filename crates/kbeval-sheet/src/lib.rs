//! Tables as people save them, read and written as rows of text.
//!
//! ```
//! use kbeval_sheet::{Reader, Table};
//!
//! let saved = b"Test set, March;\r\n\r\nID;Question\r\n7;Is the caf\xe9 open?\r\n;\r\n";
//! let tables = Reader::new(|name| name.eq_ignore_ascii_case("question")).parse(saved, "cases.csv")?;
//! assert_eq!(tables[0].header, ["ID", "Question"]);
//! assert_eq!((tables[0].rows[0].number, &*tables[0].rows[0].cells[1]), (4, "Is the café open?"));
//!
//! let mut csv = Vec::new();
//! Table::new(["sum"], [["=2+3"]]).write_csv(&mut csv)?;
//! assert!(csv.ends_with(b"'=2+3\r\n"));
//! # Ok::<(), kbeval_sheet::SheetError>(())
//! ```

mod cell;
mod delimited;
mod encoding;
mod form;
mod reader;
mod table;
mod whole;
mod workbook;
mod write;

pub use encoding::decode;
pub use form::{Entry, Form, truth};
pub use reader::{Reader, refuse_enormous};
pub use table::{Row, SheetError, Table};
pub use whole::write_whole;
