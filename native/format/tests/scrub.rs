//! Taking the keys of dead files out of a MANIFEST.

#![cfg(test)]

use std::io::Cursor;

use dredge_format::log;
use dredge_format::manifest::{Manifest, Scrubber};

/// Adds a file to L1. Long keys make records that span the log's blocks.
fn add(number: u8, key: &[u8]) -> Vec<u8> {
    let length = key.len() + 8;
    let key = [&[length as u8 | 0x80, (length >> 7) as u8][..], key, &[1; 8]].concat();
    [&[3, 120, 100, 1, number, 9][..], &key, &key, &[1, 2]].concat()
}

fn count(bytes: &[u8], word: &[u8]) -> usize {
    bytes.windows(word.len()).filter(|window| *window == word).count()
}

#[test]
fn only_the_keys_of_dead_files_change_wherever_the_blocks_end() {
    for padding in (0..14_000).step_by(97) {
        let key = |word: &[u8]| [word, &vec![b'.'; padding], word].concat();
        let (gone, kept) = (key(b"gone"), key(b"kept"));
        let records = [add(7, &gone), add(8, &kept), add(9, &gone), vec![6, 1, 7, 6, 1, 9]];
        let before = log::encode(0, &records);
        let mut after = before.clone();

        let mut scrubber = Scrubber::new(Cursor::new(&before), [7, 9].into()).unwrap();
        while let Some(patch) = scrubber.next_patch().unwrap() {
            after[patch.offset as usize..][..patch.bytes.len()].copy_from_slice(&patch.bytes);
            // A kill between two patches leaves a MANIFEST that reads the same.
            let live =
                |bytes| Manifest::read(Cursor::new(bytes)).unwrap().families[&0].tables.clone();
            assert_eq!(live(&after), live(&before));
        }

        assert!(count(&before, b"gone") > 0);
        assert_eq!((count(&after, b"gone"), count(&after, b"kept")), (0, count(&before, b"kept")));
        let mut again = Scrubber::new(Cursor::new(&after), [7, 9].into()).unwrap();
        assert!(again.next_patch().unwrap().is_none());
    }
}

#[test]
fn a_record_that_is_not_known_stops_it() {
    let bytes = log::encode(0, &[vec![77, 1]]);
    let refusal = Scrubber::new(Cursor::new(bytes), [7].into()).unwrap().next_patch().unwrap_err();
    assert_eq!(refusal.kind(), std::io::ErrorKind::Unsupported);
}
