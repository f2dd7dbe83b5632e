//! Draws the field. The units are pixels of one texture, so any number of them is one draw call.

use std::f32::consts::TAU;

use hitchless::NativeArray;
use hitchless::bytemuck::cast_slice;
use macroquad::prelude::*;
use swarm::World;
use swarm::rules::{HEIGHT, WIDTH};

use crate::game::scout::{self, Doing, Scout};
use crate::game::search::{self, Search};
use crate::game::{Game, PUSH_RADIUS, Point};
use crate::pen::{GOOD, TEXT};

const COLUMNS: usize = 1280;
const ROWS: usize = 720;
const GROUND: Pixel = [10, 13, 22, 255];
/// What a unit of each camp adds to its pixel, so that crowds glow.
const CAMPS: [Pixel; 2] = [[30, 135, 230, 0], [240, 110, 20, 0]];
/// How many of the search's latest cells are lit.
const WAVEFRONT: f32 = 900.0;

type Pixel = [u8; 4];

/// Pixels, and the texture that stretches them over the field.
struct Layer {
    pixels: NativeArray<Pixel>,
    texture: Texture2D,
}

impl Layer {
    fn new(columns: usize, rows: usize) -> Self {
        let pixels = NativeArray::zeroed(columns * rows);
        let texture = Texture2D::from_rgba8(columns as u16, rows as u16, cast_slice(&pixels));
        Self { pixels, texture }
    }

    fn draw(&self) {
        let (texture, corner) = (&self.texture, to_screen([0.0; 2]));
        let size = texture.size().as_uvec2();
        texture.update_from_bytes(size.x, size.y, cast_slice(&self.pixels));
        let dest_size = Some(vec2(WIDTH, HEIGHT) * zoom());
        let stretched = DrawTextureParams { dest_size, ..DrawTextureParams::default() };
        draw_texture_ex(texture, corner.x, corner.y, WHITE, stretched);
    }
}

pub struct Field {
    units: Layer,
    searched: Layer,
}

impl Field {
    pub fn new() -> Self {
        let searched = Layer::new(search::COLUMNS, search::ROWS);
        searched.texture.set_filter(FilterMode::Nearest);
        Self { units: Layer::new(COLUMNS, ROWS), searched }
    }

    pub fn draw(&mut self, game: &Game) {
        plot_units(&mut self.units.pixels, &game.battle.world);
        self.units.draw();
        if game.scout.doing == Doing::Searching {
            plot_search(&mut self.searched.pixels, &game.scout.search);
            self.searched.draw();
        }
        draw_scout(&game.scout);
        if let Some(pointer) = game.input.push_at {
            draw_ring(pointer, PUSH_RADIUS, TEXT);
        }
    }
}

fn plot_units(pixels: &mut [Pixel], world: &World) {
    pixels.fill(GROUND);
    // A small army is drawn larger, and a huge one dimmer.
    let (side, dimming) = match world.strength {
        ..50_000 => (2, 0),
        50_000..500_000 => (1, 0),
        500_000.. => (1, 2),
    };
    let camps = CAMPS.map(|light| light.map(|channel| channel >> dimming));
    for unit in world.units.values() {
        let column = ((*unit.x * (COLUMNS as f32 / WIDTH)) as usize).min(COLUMNS - side);
        let row = ((*unit.y * (ROWS as f32 / HEIGHT)) as usize).min(ROWS - side);
        let light = camps[usize::from(*unit.camp)];
        for row in row..row + side {
            for pixel in &mut pixels[row * COLUMNS + column..][..side] {
                *pixel =
                    std::array::from_fn(|channel| pixel[channel].saturating_add(light[channel]));
            }
        }
    }
}

fn plot_search(pixels: &mut [Pixel], search: &Search) {
    for (pixel, age) in pixels.iter_mut().zip(search.ages()) {
        let opacity = age.map_or(0.0, |age| 0.07 + 0.48 * (1.0 - age as f32 / WAVEFRONT).max(0.0));
        *pixel = GOOD.with_alpha(opacity).into();
    }
}

fn draw_scout(scout: &Scout) {
    let here = to_screen(scout.position);
    let mut from = here;
    for to in scout.route.iter().rev().copied().map(to_screen) {
        draw_line(from.x, from.y, to.x, to.y, 3.0, GOOD);
        from = to;
    }
    draw_ring(scout.goal, scout::RADIUS / 2.0, GOOD);
    for (side, colour) in [(14.0, GOOD), (7.0, WHITE)] {
        let diamond =
            DrawRectangleParams { offset: Vec2::splat(0.5), rotation: TAU / 8.0, color: colour };
        draw_rectangle_ex(here.x, here.y, side, side, diamond);
    }
}

/// Made of lines, because macroquad's circles allocate.
fn draw_ring(middle: Point, radius: f32, colour: Color) {
    const SIDES: u8 = 40;
    let corner = |index| {
        let direction = Vec2::from_angle(TAU * f32::from(index) / f32::from(SIDES));
        to_screen(middle) + direction * radius * zoom()
    };
    for (from, to) in (0..SIDES).map(|index| (corner(index), corner(index + 1))) {
        draw_line(from.x, from.y, to.x, to.y, 2.0, colour);
    }
}

/// The whole field is shown, in the middle of the window.
fn zoom() -> f32 {
    (screen_width() / WIDTH).min(screen_height() / HEIGHT)
}

fn to_screen(point: Point) -> Vec2 {
    let margin = (vec2(screen_width(), screen_height()) - vec2(WIDTH, HEIGHT) * zoom()) / 2.0;
    margin + Vec2::from(point) * zoom()
}

/// The point of the field that is nearest to a point of the window.
pub fn from_screen(point: Vec2) -> Point {
    ((point - to_screen([0.0; 2])) / zoom()).clamp(Vec2::ZERO, vec2(WIDTH, HEIGHT)).into()
}
