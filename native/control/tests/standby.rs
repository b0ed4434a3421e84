//! A coordinator that Fluss has made a standby.

#![cfg(test)]

use dredge_control::api::Revision;
use dredge_control::records::{LeaderNode, Node, Stored, Txn, ZkState};
use dredge_control::rules::coordinator::Coordinator;

#[test]
fn it_gives_up_its_own_seat_and_no_other() {
    let holder = LeaderNode { incarnation: "first".into(), revision: Revision::CURRENT };
    let stored = |version| Some(Stored { version, value: Ok(holder.clone()) });
    let mut zk = ZkState::default();
    (zk.leader, zk.epoch) = (stored(0), stored(4));
    let leave = |name: &str| Coordinator::new(name.into(), 2).resign(&zk);

    let while_no_other_has_taken_it = Txn::default().check(Node::Epoch, 4);
    assert_eq!(leave("first"), Some(while_no_other_has_taken_it.delete(Node::Leader, 0)));
    assert_eq!(leave("second"), None);
}
