//! The grid that a game would write for itself: a counting sort over a world of known size, with
//! copies of the points in cell order, and each row of three cells read as one slice.

use super::crowd::{Crowd, Frame, Index, RADIUS, squared_distance};

pub struct PlainGrid<const D: usize> {
    /// Cells along each axis, with an empty border so that a query need not clamp.
    side: usize,
    cells: Vec<u32>,
    starts: Vec<u32>,
    sorted: Vec<([f32; D], u32)>,
}

impl<const D: usize> PlainGrid<D> {
    #[inline(always)]
    fn cell(&self, point: [f32; D]) -> usize {
        point.iter().rfold(0, |cell, x| cell * self.side + (x * (1.0 / RADIUS)) as u32 as usize + 1)
    }

    /// The middle cell of each row around `cell`, in ascending order.
    #[inline(always)]
    fn for_each_row(&self, cell: usize, mut visit: impl FnMut(usize)) {
        let (layers, layer) = if D == 3 { (3, self.side * self.side) } else { (1, 0) };
        for z in 0..layers {
            for y in 0..3 {
                visit(cell + z * layer + y * self.side - layer - self.side);
            }
        }
    }

    #[inline(always)]
    fn scan(&self, from: u32, to: u32, centre: [f32; D], mut visit: impl FnMut(usize)) {
        for &(point, index) in &self.sorted[from as usize..to as usize] {
            if squared_distance(point, centre) <= RADIUS * RADIUS {
                visit(index as usize);
            }
        }
    }
}

impl<const D: usize> Index<D> for PlainGrid<D> {
    fn new(crowd: &Crowd<D>) -> Self {
        let side = (crowd.side / RADIUS) as usize + 3;
        let (cells, sorted) = (vec![0; crowd.len()], vec![([0.0; D], 0); crowd.len()]);
        Self { side, cells, starts: vec![0; side.pow(D as u32) + 1], sorted }
    }

    fn rebuild(&mut self, frame: &Frame<D>) {
        self.starts.fill(0);
        for (index, &point) in frame.points.iter().enumerate() {
            let cell = self.cell(point);
            self.cells[index] = cell as u32;
            self.starts[cell] += 1;
        }
        let mut total = 0;
        for count in &mut self.starts {
            total += *count;
            *count = total;
        }
        for ((&point, &cell), index) in frame.points.iter().zip(&self.cells).zip(0..) {
            let start = &mut self.starts[cell as usize];
            *start -= 1;
            self.sorted[*start as usize] = (point, index);
        }
    }

    #[inline]
    fn within(&self, centre: [f32; D], mut visit: impl FnMut(usize)) {
        self.for_each_row(self.cell(centre), |row| {
            self.scan(self.starts[row - 1], self.starts[row + 2], centre, &mut visit);
        });
    }

    /// Goes in cell order, and looks only ahead.
    fn pairs(&self, _: &Frame<D>, mut visit: impl FnMut(usize, usize)) {
        for (&(point, a), next) in self.sorted.iter().zip(1..) {
            let cell = self.cell(point);
            self.for_each_row(cell, |row| {
                if row >= cell {
                    let from = if row == cell { next } else { self.starts[row - 1] };
                    self.scan(from, self.starts[row + 2], point, |b| visit(a as usize, b));
                }
            });
        }
    }
}
