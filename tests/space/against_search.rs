//! Every query, against a search of every point.

use hitchless::Grid;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{seeded, small, sparse};
use crate::{scattered, sorted, within};

const EXTREMES: [f32; 14] = [
    0.0,
    1e-45,
    1e-30,
    1e-22,
    1e-19,
    8_388_607.5,
    16_777_216.0,
    3e9,
    1.8e19,
    1.9e19,
    1e30,
    f32::MAX,
    f32::INFINITY,
    f32::NAN,
];

const MASK: u32 = 1 << 31 | 2;

/// A point is on no layer, on one or on several.
fn layers_of(index: usize) -> u32 {
    [0, 1, 2, 3, 1 << 31, 4 | 1 << 30, u32::MAX][index % 7]
}

fn is_in_mask(index: usize) -> bool {
    layers_of(index) & MASK != 0
}

fn masked(mut indices: Vec<usize>) -> Vec<usize> {
    indices.retain(|&index| is_in_mask(index));
    indices
}

fn grid_of<const D: usize>(cell_size: f32, points: &[[f32; D]]) -> Grid<D> {
    let mut grid = crate::grid_of(cell_size, points);
    grid.set_layers(layers_of);
    grid
}

fn squared_distance<const D: usize>(a: [f32; D], b: [f32; D]) -> f32 {
    (0..D).map(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis])).sum()
}

fn check_around<const D: usize>(
    grid: &Grid<D>,
    points: &[[f32; D]],
    centre: [f32; D],
    radius: f32,
) {
    let distance = |index: usize| squared_distance(points[index], centre);
    let near: Vec<_> =
        (0..points.len()).filter(|&index| distance(index) <= radius * radius).collect();
    assert_eq!(sorted(within(grid, centre, radius)), near, "within {radius} of {centre:?}");

    let nearest = |every: usize| {
        let wanted = near.iter().copied().filter(|index| index % every == 0);
        wanted.min_by(|&a, &b| distance(a).total_cmp(&distance(b)))
    };
    assert_eq!(grid.nearest(centre, radius), nearest(1), "nearest within {radius} of {centre:?}");
    let mut asked = vec![false; points.len()];
    let found = grid.nearest_where(centre, radius, |index| {
        assert!(!std::mem::replace(&mut asked[index], true), "asked twice about {index}");
        assert!(distance(index) <= radius * radius, "asked about {index}, which is out of reach");
        index % 17 == 0
    });
    assert_eq!(found, nearest(17), "nearest wanted within {radius} of {centre:?}");

    let mut by_distance = near.clone();
    by_distance.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
    for k in [0, 2, 7, 60] {
        let expected = &by_distance[..k.min(near.len())];
        assert_eq!(grid.k_nearest(centre, radius, &mut [9; 60][..k]), expected, "{k} nearest");
    }

    let on_layers = grid.on_layers(MASK);
    let mut found = Vec::new();
    on_layers.within(centre, radius, |index| found.push(index));
    assert_eq!(found, masked(within(grid, centre, radius)));
    let by_distance = masked(by_distance);
    assert_eq!(on_layers.nearest(centre, radius), by_distance.first().copied());
    let expected = &by_distance[..by_distance.len().min(3)];
    assert_eq!(on_layers.k_nearest(centre, radius, &mut [0; 3]), expected);
    let odd = |index: usize| index % 2 == 1;
    let expected = by_distance.into_iter().find(|&index| odd(index));
    assert_eq!(on_layers.nearest_where(centre, radius, odd), expected);
}

fn check_box<const D: usize>(grid: &Grid<D>, points: &[[f32; D]], a: [f32; D], b: [f32; D]) {
    let between = |a, b, x| (a..=b).contains(&x) || (b..=a).contains(&x);
    let inside = |&index: &usize| (0..D).all(|axis| between(a[axis], b[axis], points[index][axis]));
    let mut found = Vec::new();
    grid.within_box(a, b, |index| found.push(index));
    let mut on_layers = Vec::new();
    grid.on_layers(MASK).within_box(a, b, |index| on_layers.push(index));
    assert_eq!(on_layers, masked(found.clone()));
    assert_eq!(sorted(found), Vec::from_iter((0..points.len()).filter(inside)), "{a:?} to {b:?}");
}

fn check_pairs<const D: usize>(grid: &Grid<D>, points: &[[f32; D]], radius: f32) {
    let all = (0..points.len()).flat_map(|a| (a + 1..points.len()).map(move |b| (a, b)));
    let close = all.filter(|&(a, b)| squared_distance(points[a], points[b]) <= radius * radius);
    let mut found = Vec::new();
    grid.pairs(radius, |a, b| found.push((a, b)));
    assert_eq!(sorted(found.clone()), Vec::from_iter(close), "pairs within {radius}");

    let mut on_layers = Vec::new();
    grid.on_layers(MASK).pairs(radius, |a, b| on_layers.push((a, b)));
    assert!(on_layers.iter().eq(found.iter().filter(|&&(a, b)| is_in_mask(a) && is_in_mask(b))));

    let mut partners = vec![Vec::new(); points.len()];
    for (a, b) in found {
        partners[a].push(b);
        partners[b].push(a);
    }
    let (mut near, mut on_layers) = (vec![vec![]; points.len()], vec![vec![]; points.len()]);
    grid.neighbours(radius, &mut near, |near, _, other| near.push(other));
    grid.on_layers(MASK).neighbours(radius, &mut on_layers, |near, _, other| near.push(other));
    for (point, partners) in partners.into_iter().enumerate() {
        assert_eq!(sorted(near[point].clone()), sorted(partners), "{radius} around {point}");
        assert_eq!(on_layers[point], masked(near[point].clone()));
    }
    for (point, &at) in points.iter().enumerate().step_by(11) {
        let in_order = within(grid, at, radius).into_iter().filter(|&other| other != point);
        assert_eq!(near[point], Vec::from_iter(in_order));
    }
}

/// Mostly a multiple of a half, so on or beside a cell's border, and often tied with another.
fn number(halves: i32, extremes: u32) -> impl Strategy<Value = f32> {
    (-halves..=halves, -2..=2, 0..100_u32, select(&EXTREMES[..]), -0.5..0.5_f32).prop_map(
        move |(half, nudge, kind, extreme, jitter)| match half as f32 / 2.0 {
            _ if kind < extremes => extreme.copysign(jitter),
            even if kind % 3 == 0 => even + jitter,
            even if kind % 3 == 1 && half != 0 => {
                f32::from_bits(even.to_bits().wrapping_add_signed(nudge))
            }
            even => even,
        },
    )
}

#[derive(Debug)]
struct Case<const D: usize> {
    cell_size: f32,
    points: Vec<[f32; D]>,
    queries: Vec<([f32; D], f32)>,
}

fn case<const D: usize>() -> impl Strategy<Value = Case<D>> {
    let sides = proptest::array::uniform::<_, D>(select(&[0, 3, 8, 20, 200][..]));
    // The unit scales everything, down to where squares vanish and up to where they overflow.
    let unit = select(&[1.0, 1.0, 1.0, 0.1, 1e-23, 1e-40, 3e18_f32][..]);
    let shift = select(&[0.0, 0.0, 0.0, -1000.0, 8_388_600.0, -3e7_f32][..]);
    let cell = select(&[1.0, 1.0, 1.0, 0.3, 3.0, 1e-4, 1e6_f32][..]);
    (sides, unit, shift, cell, select(&[0, 0, 2][..])).prop_flat_map(
        |(sides, unit, shift, cell, extremes)| {
            let point = |extremes| {
                sides.map(|side| number(side, extremes).prop_map(move |x| (x + shift) * unit))
            };
            let radius =
                prop_oneof![3 => number(4, 0), 1 => number(60, 50)].prop_map(move |x| x * unit);
            (vec(point(extremes), 0..small(250)), vec((point(5), radius), 12))
                .prop_map(move |(points, queries)| Case { cell_size: cell * unit, points, queries })
        },
    )
}

fn check<const D: usize>(Case { cell_size, points, queries }: Case<D>) {
    let grid = grid_of(cell_size, &points);
    for &(centre, radius) in &queries {
        check_around(&grid, &points, centre, radius);
        check_box(&grid, &points, centre, centre.map(|x| x + radius));
        check_box(&grid, &points, centre, queries[0].0);
    }
    check_pairs(&grid, &points, queries[0].1);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn in_two_dimensions(case in case::<2>()) {
        check(case);
    }

    #[test]
    fn in_three_dimensions(case in case::<3>()) {
        check(case);
    }
}

#[cfg(feature = "std")]
proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn on_the_portable_instructions(flat in case::<2>(), solid in case::<3>()) {
        hitchless::simd::InstructionSet::with_portable(|| (check(flat), check(solid)));
    }
}

#[test]
fn with_every_extreme_as_coordinate_radius_and_cell_size() {
    let values: Vec<_> = EXTREMES.iter().flat_map(|&x| [x, -x]).collect();
    let points: Vec<_> =
        values.iter().flat_map(|&x| [[x, 0.0], [1.0, x], [x, x], [x, -x]]).collect();
    for cell_size in [1e-45, 1e-22, 1.0, 1e19, f32::MAX] {
        let grid = grid_of(cell_size, &points);
        for radius in sparse(EXTREMES) {
            points
                .iter()
                .step_by(3)
                .for_each(|&centre| check_around(&grid, &points, centre, radius));
            check_box(&grid, &points, [-radius; 2], [radius; 2]);
            check_pairs(&grid, &points, radius);
        }
    }
}

fn check_crowd<const D: usize>(side: f32, outlier: Option<f32>) {
    let mut points = scattered::<D>(small(3000), side);
    points.extend(outlier.map(|far| [far; D]));
    let grid = grid_of(1.0, &points);
    for (&centre, radius) in sparse(points.iter().zip([0.0, 1.0, 2.5, 6.0, 17.0, 40.0].repeat(8))) {
        check_around(&grid, &points, centre.map(|x| x + 0.25), radius);
        check_box(&grid, &points, centre, centre.map(|x| x + radius));
    }
}

#[test]
fn in_crowds_that_fit_the_table_and_that_wrap_around_it() {
    for (side, outlier) in
        [(3.0, None), (15.0, None), (15.0, Some(-1e12)), (70.0, None), (300.0, None)]
    {
        check_crowd::<2>(side, outlier);
        check_crowd::<3>(side, outlier);
    }
}

/// Rows take one step, or several, or too many for a plan, and some wrap around the table.
#[test]
fn around_every_point_of_thin_and_dense_crowds() {
    fn check<const D: usize>(side: f32, outlier: Option<f32>, radius: f32) {
        let mut points = scattered::<D>(small(330), side);
        points.extend(outlier.map(|far| [far; D]));
        check_pairs(&grid_of(1.0, &points), &points, radius);
    }
    for (side, outlier) in [(2.0, None), (5.0, None), (5.0, Some(1e9)), (12.0, None), (40.0, None)]
    {
        for radius in [0.6, 1.0, 2.5] {
            check::<2>(side, outlier, radius);
            check::<3>(side, outlier, radius);
        }
    }
}

#[test]
fn with_all_points_in_one_place() {
    let points = vec![[-7.5, 2.5]; small(600)];
    let grid = grid_of(1.0, &points);
    check_around(&grid, &points, points[0], 0.0);
    check_around(&grid, &points, [90.0, 0.0], f32::INFINITY);
    check_pairs(&grid, &points, 0.0);
}

#[test]
fn where_rounding_admits_a_point_beyond_the_radius() {
    // Cells meet at 0.5. The last point is just past that, and its offset rounds down to the radius.
    let mut points = scattered::<2>(2000, 9.0);
    points.push([0.5_f32.next_up(), 0.0]);
    points.push([-4.0, 0.0]);
    let grid = grid_of(1.0, &points);
    assert!(within(&grid, [-3.5, 0.0], 4.0).contains(&2000));
    check_around(&grid, &points, [-3.5, 0.0], 4.0);
}
