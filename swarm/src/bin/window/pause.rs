//! Draws the pause menu.

use macroquad::prelude::*;

use crate::game::Game;
use crate::game::menu::{ITEMS, Item};
use crate::pen::{Count, FAINT, GOOD, LARGE, PANEL, Pen, SMALL, TEXT, draw_panel};

const SIZE: Vec2 = vec2(420.0, 300.0);
const MARGIN: f32 = 32.0;
const ROW: f32 = 44.0;

pub fn draw(pen: &mut Pen, game: &Game) {
    let shown = game.menu.shown;
    if shown == 0.0 {
        return;
    }
    draw_rectangle(0.0, 0.0, screen_width(), screen_height(), PANEL.with_alpha(0.55 * shown));
    let place = (vec2(screen_width(), screen_height()) - SIZE) / 2.0;
    let corner = vec2(place.x, -SIZE.y).lerp(place, shown).round();
    draw_panel(Rect::new(corner.x, corner.y, SIZE.x, SIZE.y));

    let mut at = corner + vec2(MARGIN, 50.0);
    pen.write("PAUSED", at, LARGE, GOOD);
    at.y += 8.0;
    for item in ITEMS {
        at.y += ROW;
        let is_selected = item == game.menu.selected();
        if is_selected {
            draw_rectangle(corner.x, at.y - 30.0, SIZE.x, ROW, GOOD.with_alpha(0.14));
            draw_rectangle(corner.x, at.y - 30.0, 4.0, ROW, GOOD);
        }
        let colour = if is_selected { TEXT } else { FAINT };
        let end = vec2(corner.x + SIZE.x - MARGIN, at.y);
        let label = match item {
            Item::Resume => "Resume",
            Item::SlowMotion => {
                pen.write_up_to(if game.is_slow { "on" } else { "off" }, end, LARGE, colour);
                "Slow motion"
            }
            Item::Army => {
                pen.write_up_to(Count(game.battle.world.strength), end, LARGE, colour);
                "Army"
            }
            Item::NewBattle => "New battle",
        };
        pen.write(label, at, LARGE, colour);
    }
    pen.write("Up and Down select, Enter chooses", at + vec2(0.0, ROW), SMALL, FAINT);
}
