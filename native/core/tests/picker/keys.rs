//! Where a key lies in a range.

use dredge_core::lsm::{Key, KeyRange};

#[test]
fn decimal_keys_are_placed_by_their_value() {
    let key = |text: &str| Key(text.into());
    let range = KeyRange { first: key("user-1290"), last: key("user-1390") };
    assert_eq!(range.share_from(&key("user-1300")), 0.9);
    assert!((0.0..=1.0).contains(&range.share_from(&key("user-13"))));
}
