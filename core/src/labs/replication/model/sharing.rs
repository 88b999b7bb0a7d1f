//! Max-min fair shares by priority, for sums over long periods. The run itself uses `Channel`.

use crate::labs::replication::scenario::{Design, Priority};

/// What the link and the primary can carry, in any one unit.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub link: f64,
    pub copies: f64,
}

/// For each system, the most that it could get while the others take what they ask for, as far as is fair.
pub(crate) fn fair_limits(design: &Design, mut room: Room, demands: &[f64], limits: &mut Vec<f64>) {
    let projects = design.projects().len();
    limits.clear();
    limits.resize(demands.len(), 0.0);
    let mut members = Vec::new();
    for priority in Priority::ALL {
        members.clear();
        members.extend((0..demands.len()).filter(|index| design.priority(*index) == *priority));
        let (copies, streams) = members.split_at(members.partition_point(|index| *index < projects));
        let taken = |group: &[usize], level: f64| group.iter().map(|index| demands[*index].min(level)).sum::<f64>();
        let joint = level(&members, demands, room.link);
        let (copy_level, stream_level) = match streams.is_empty() || taken(copies, joint) > room.copies {
            true => {
                (level(copies, demands, room.copies.min(room.link)), level(streams, demands, room.link - room.copies))
            }
            false => (joint, joint),
        };
        let (copied, streamed) = (taken(copies, copy_level), taken(streams, stream_level));
        let left = Room { link: (room.link - copied - streamed).max(0.0), copies: (room.copies - copied).max(0.0) };
        // Where nobody is held back, one system could have all that is left as well.
        let mut set = |group: &[usize], level: f64, spare: f64| {
            for index in group {
                limits[*index] = if level.is_finite() { level } else { demands[*index] + spare };
            }
        };
        set(copies, copy_level, left.copies.min(left.link));
        set(streams, stream_level, left.link);
        room = left;
    }
}

/// The level at which the group's demands, each cut off at that level, fill the room. It is infinite if they all fit.
fn level(group: &[usize], demands: &[f64], room: f64) -> f64 {
    let (mut level, mut held) = (room / group.len() as f64, group.len());
    while held > 0 {
        let met = group.iter().map(|index| demands[*index]).filter(|demand| *demand <= level);
        let (taken, count) = met.fold((0.0, 0), |(sum, count), demand| (sum + demand, count + 1));
        if std::mem::replace(&mut held, group.len() - count) == held {
            return level;
        }
        level = level.max((room - taken) / held as f64);
    }
    f64::INFINITY
}
