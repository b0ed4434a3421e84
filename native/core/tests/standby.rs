//! A coordinator that Fluss has made a standby.

#![cfg(test)]

use dredge_core::protocol::coordinator::Coordinator;
use dredge_core::protocol::{Holder, Node, Revision, Stored, Txn, View};

#[test]
fn it_gives_up_its_own_seat_and_no_other() {
    let holder = Holder { incarnation: "first".into(), revision: Revision::CURRENT };
    let stored = |version| Some(Stored { version, value: Ok(holder.clone()) });
    let mut view = View::default();
    (view.seat, view.epoch) = (stored(0), stored(4));
    let leave = |name: &str| Coordinator::new(name.into(), 2).leave_seat(&view);

    let while_no_other_has_taken_it = Txn::default().check(Node::Epoch, 4);
    assert_eq!(leave("first"), Some(while_no_other_has_taken_it.delete(Node::Seat, 0)));
    assert_eq!(leave("second"), None);
}
