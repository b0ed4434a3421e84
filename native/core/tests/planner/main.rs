//! The planner, on a simulated LSM.

#![cfg(test)]

mod cases;
mod deferred_drain;
mod estimates;
mod pace;
mod properties;
mod seams;
mod simulation;
mod witnesses;
