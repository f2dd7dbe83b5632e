//! The pause menu, which moves in real time while game time stands still.

use std::time::Duration;

use hitchless::{Frame, TaskId};

use super::Game;

const SLIDE: Duration = Duration::from_millis(350);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item {
    Resume,
    SlowMotion,
    Army,
    NewBattle,
}

pub const ITEMS: [Item; 4] = [Item::Resume, Item::SlowMotion, Item::Army, Item::NewBattle];

#[derive(Default)]
pub struct Menu {
    pub is_open: bool,
    /// From 0, out of sight, to 1, in place.
    pub shown: f32,
    row: usize,
    slide: Option<TaskId>,
}

impl Menu {
    pub fn selected(&self) -> Item {
        ITEMS[self.row]
    }

    pub(super) fn select(&mut self, rows_down: isize) {
        self.row = (self.row as isize + rows_down).rem_euclid(ITEMS.len() as isize) as usize;
    }
}

/// Slides the menu in or out, from wherever it has got to.
pub(super) fn toggle(game: &mut Game, frame: &Frame<Game>) {
    let menu = &mut game.menu;
    menu.is_open ^= true;
    if menu.is_open {
        menu.row = 0;
    }
    game.scout.hold(frame, menu.is_open);
    if let Some(slide) = menu.slide {
        frame.stop(slide);
    }

    let (from, to) = (menu.shown, f32::from(menu.is_open));
    menu.slide = Some(frame.named("menu").spawn(async move |co| {
        let ease_out = |game: &mut Game, t: f32| {
            game.menu.shown = to + (from - to) * (1.0 - t).powi(3);
        };
        co.tween(SLIDE, ease_out).real().await;
    }));
}
