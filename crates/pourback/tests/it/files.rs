//! Files as people save them.

use std::assert_matches;

use pourback::{DType, ErrorKind, Header, Kind, PourOptions, Scale};

use crate::Poured;

const HEADER: &str = "town,day,rain,litres\n";
const BODY: &str =
    "Oslo,2024-01-13,1.5,1200\nBern,2024-02-14,0.25,30\nOslo,2024-03-15,12.0,45000\nGraz,2024-04-16,3.5,7\n";

#[test]
fn each_form_gives_the_tensors_of_the_clean_file() {
    let clean = format!("{HEADER}{BODY}");
    let forms = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r\r\n"),
        clean.replace(',', "\t"),
        clean.replace(',', "|"),
        clean.replace(',', ", "),
        clean.replace(',', ";").replace('.', ","),
        clean.replace('\n', ",\n"),
        clean.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\", \""))).collect(),
        clean.replace("1200", "\"1,200\"").replace("45000", "\"45,000\""),
        format!("sep=;\n{}", clean.replace(',', ";")),
        format!("\n \n{HEADER}\n{}\n,,,\n\n", BODY.replacen('\n', "\n,,,\n", 1)),
        format!("Rain in spring\n\n{clean}"),
        format!("Rain in spring,,,\nExported,2024-05-01,,\n{clean}"),
        format!("# gauge 4, north, roof\n{clean}"),
        format!("Where,,How much,\n{clean}"),
        format!("{HEADER},,mm,l\n{BODY}"),
        format!("{clean}Total,,17.25,46237\n"),
        format!("{HEADER},,-,-\n{BODY}"),
        format!("{clean}Total,,17.25,46237\nAverage,,4.31,11559\nChecked by hand\n"),
        format!("{clean}Mean,,4.31,11559\n"),
        format!("{clean}All,,17.25,46237\n"),
        format!("{clean},,17.25,\"46,237\"\n"),
        format!("{clean}Source: the gauges,,,\n"),
        format!("{clean}\nRead at noon\n"),
        format!("# a, b, c, d\n# gauge 4\n{clean}"),
        format!("```\n{clean}```\n"),
        format!("{clean}\n# 4 rows\n"),
        format!("{clean}(4 rows)\n\u{1a}"),
        format!("{HEADER}{}", BODY.replace('\n', ",\n")),
        format!("{}{BODY}", HEADER.replace('\n', ",\n")),
        clean.lines().map(|line| format!("\"{}\"\r\r\n", line.replace(',', "\",\""))).collect(),
        format!("# gauge 4\n{BODY}"),
        BODY.into(),
    ];
    let tensors = |text: &str| {
        ["numbers.npy", "missing.npy", "categories.npy"].map(|name| Poured::new(text).tensor(name))
    };
    let expected = tensors(&clean);
    for form in forms {
        assert_eq!(tensors(&form), expected, "{form}");
    }
}

#[test]
fn what_only_resembles_a_title_a_total_or_data_is_left_alone() {
    let shape = |text: &str| {
        let report = Poured::new(text).summary.report;
        (report.rows, report.columns.len())
    };
    assert_eq!(shape("price\n1,5\n2,25\n3,0\n"), (3, 1));
    assert_eq!(shape("name\nSmith, Ann\nJones, Bo\nLee, Cy\n"), (3, 1));
    assert_eq!(shape("remark\nfine\nwet, cold\ndry\n"), (3, 1));
    assert_eq!(shape("0,1,2\n5,7,3\n4,4,9\n"), (2, 3));
    assert_eq!(shape("2019,2020\n5,7\n4,4\n"), (2, 2));
    assert_eq!(shape("area,n\nTotal,9\nnorth,4\nTotal,8\n"), (3, 2));
    assert_eq!(shape("who,a,b\nann,unknown,unknown\nbo,1,2\ncy,3,4\n"), (3, 3));
    assert_eq!(shape("a,b\n,\n1,2\n"), (2, 2));
    assert_eq!(shape("a,b"), (0, 2));
    assert_eq!(shape("who,n\na,1\nb,2\n\nc,unknown\nd,4\ne,5\n"), (5, 2));
    assert_eq!(shape("a,b\n-,-\n1,2\n3,4\n"), (3, 2));
    assert_eq!(
        shape("town,day,n\nOslo,soon,abc\nOslo,2024-01-02,2\nBern,2024-01-03,3\nBern,2024-01-04,4\n"),
        (4, 3)
    );
    assert_eq!(shape("kind,n\nsome,1\nmost,2\nnone,4\nall,5\n"), (4, 2));
    assert_eq!(shape("stat,n\ncount,4\nmean,2\nmin,1\nmax,3\n"), (4, 2));
    assert_eq!(shape("name,n\nAnn Lee,1\nBo Day,2\nCy Orr,\n"), (3, 2));
    assert_eq!(shape("colour,n\n#f00,1\n#0f0,2\n#00f,3\n"), (3, 2));
    assert_eq!(shape("country,1995,2007\nPeru,5,7\nChad,4,4\n"), (2, 3));
    assert_eq!(shape("store,3,7,12\nA,5,7,1\nB,4,4,1\n"), (2, 4));
    assert_eq!(shape(",0.25,0.5\nA,5,7\nB,4,4\n"), (2, 3));
    assert_eq!(shape("site,lead,zinc\nA,<0.5,ND\nB,1.2,3\nC,2.2,4\n"), (3, 3));
    assert_eq!(shape("a,b\nNone,None\n1,2\n3,4\n"), (3, 2));
    assert_eq!(shape("title,year\nUp,2009\nTotal,1990\n"), (2, 2));
}

#[test]
fn a_first_line_of_data_is_a_row() {
    let tables = [
        "A1,1.5,2.5\nA2,3.5,4.5\nA3,5.5,6.5\n",
        "1.5,,2.5\n3.5,1,4.5\n5.5,2,6.5\n",
        "842302,M,17.99\n842517,B,20.57\n843009,B,19.69\n",
        "1,\"Up\",2009\n2,\"Heat\",1995\n3,\"Jaws\",1975\n",
        "0,cat\n1,dog\n1,cat\n",
        "1,A;B\n2,C;D\n3,E;F\n",
    ];
    for text in tables {
        let summary = Poured::new(text).summary;
        assert!(summary.report.rows == 3 && summary.warnings[0].contains("--header-line 1"), "{text}");
    }
}

#[test]
fn the_headers_of_pandas_and_r_are_read() {
    let tables = [
        ",x,x\n,mean,std\nk,,\na,1,2\nb,3,4\n",
        "Price,Close,High\nTicker,ZZ,ZZ\nDate,,\n2020-01-01,1,2\n2020-01-02,3,4\n",
        "\"a\",\"b\"\n\"r1\",1.5,2\n\"r2\",2.5,3\n",
    ];
    for text in tables {
        let poured = Poured::new(text);
        assert_eq!((poured.summary.report.rows, &poured.kinds()[1..]), (2, &[Kind::Number; 2][..]), "{text}");
    }
}

#[test]
fn names_below_their_groups_are_found_with_one_column_of_numbers() {
    let report = Poured::new("Parcel,,Load\nid,note,kg\np1,wet,1.5\np2,dry,2\np3,dry,4\n").summary.report;
    assert_eq!((report.rows, &*report.columns[2].name), (3, "kg"));
}

#[test]
fn totals_may_be_kept() {
    let poured =
        Poured::with("a,n\nx,2\nTotal,2\n", &PourOptions { footer: false, ..PourOptions::default() });
    assert_eq!(poured.unwrap().summary.report.rows, 2);
}

#[test]
fn a_header_that_is_too_short_is_not_taken_for_a_title() {
    for text in ["a,b\n1,2,3\n4,5,6\n", "a,b\nx,y,z\nu,v,w\n"] {
        assert!(
            Poured::with(text, &PourOptions::default())
                .unwrap_err()
                .to_string()
                .contains("line 2: 3 fields where 2")
        );
    }
}

#[test]
fn the_header_may_be_chosen() {
    let rows = |header| {
        Poured::with(
            format!("a,b,c,d\n{HEADER}{BODY}"),
            &PourOptions { header: Some(header), ..PourOptions::default() },
        )
    };
    assert_eq!(
        [Header::Absent, Header::Line(1), Header::Line(2)].map(|header| rows(header)
            .unwrap()
            .summary
            .report
            .rows),
        [6, 5, 4]
    );
    assert_matches!(rows(Header::Line(9)).unwrap_err().kind(), ErrorKind::Usage(_));
}

#[test]
fn an_ambiguous_mark_follows_the_other_columns_or_is_reported() {
    let options = PourOptions { dtype: DType::F64, scale: Scale::None, ..PourOptions::default() };
    let settled = Poured::with("a;b\n1.234;0,5\n2.000;1,25\n", &options).unwrap();
    assert_eq!((settled.values(0), settled.summary.warnings.len()), (vec![1234.0, 2000.0], 0));
    let open = Poured::with("a;b\n1,234;5\n2,000;6\n", &options).unwrap();
    assert_eq!((open.kinds()[0], open.values(0)), (Kind::Number, vec![1.234, 2.0]));
    assert!(open.summary.warnings[0].contains("--decimal"));
    let beside_lists = Poured::with("a,b\n1.234,\"1,2\"\n45.123,\"3,4\"\n", &options).unwrap();
    assert_eq!(beside_lists.values(0), [1.234, 45.123]);
}

#[test]
fn what_is_not_a_table_is_refused_by_name() {
    let kind = |text: &[u8], check: fn(&ErrorKind) -> bool| {
        let error = Poured::with(text, &PourOptions::default()).unwrap_err();
        assert!(check(error.kind()) && error.path().unwrap().ends_with("in.csv"), "{error}");
    };
    kind(b"", |kind| matches!(kind, ErrorKind::Empty));
    kind(b"\xef\xbb\xbf\n\n", |kind| matches!(kind, ErrorKind::Empty));
    kind(b"a\0,\0b\0\n\x001\0,\x002\0", |kind| matches!(kind, ErrorKind::NotText(1)));
    kind(b"\xff\xfea\0", |kind| matches!(kind, ErrorKind::Format(pourback_io::Error::NotUtf8 { .. })));
    kind(b"a,\"b\n1,2\n", |kind| matches!(kind, ErrorKind::Format(pourback_io::Error::UnclosedQuote { .. })));
    kind("a,".repeat(100_000).as_bytes(), |kind| {
        matches!(kind, ErrorKind::TooManyColumns { columns: 100_001, .. })
    });
}

#[test]
fn pairs_above_a_narrow_table_are_set_aside() {
    for text in [
        "Survey,2024,\nid,a,b\nx,1,2\ny,3,4\n",
        "Exported,2024-05-01\nAuthor,Ann\n\nid,a\nx,1\ny,3\n",
        "Report;\nAuthor;Ann\n# from: lab, site 2\nid;a\nx;1\ny;3\n",
        "# from: lab, site 2\nid\ta\nMay 2, 2024\t1\nMay 3, 2024\t3\n",
    ] {
        let report = Poured::new(text).summary.report;
        assert_eq!((report.rows, &*report.columns[0].name), (2, "id"), "{text}");
    }
}

#[test]
fn subtotals_among_the_rows_are_reported() {
    let summary = Poured::new("area,n\nx,1\nx,2\nSubtotal,3\ny,4\ny,5\n").summary;
    assert!(summary.warnings[0].contains("rows that say \"Subtotal\""), "{summary:?}");
}

#[test]
fn brackets_months_and_one_stray_mark_are_read_as_people_mean_them() {
    let options = PourOptions { dtype: DType::F64, scale: Scale::None, ..PourOptions::default() };
    let numbers =
        |text| Poured::with(text, &options).unwrap().tensor("numbers.npy").into_vec::<f64>().unwrap();
    assert_eq!(numbers("n\n(4.00)\n$(1.50)\n($2)\n7.25\n"), [-4.0, -1.5, -2.0, 7.25]);
    assert_eq!(numbers("n\n１２\n３．５\n１２\n4\n"), [12.0, 3.5, 12.0, 4.0]);
    assert_eq!(numbers("month\nJan 2024\nMarch 2024\n"), numbers("month\n2024-01-01\n2024-03-01\n"));
    assert_eq!(numbers("n,m\n1.125,0\n2.250,0\n3.375,0\n\"2,5\",0\n")[..5], [1.125, 0.0, 2.25, 0.0, 3.375]);
}
