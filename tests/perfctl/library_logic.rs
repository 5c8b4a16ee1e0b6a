//! Library logic as a workload, and as what `tune fit` learns from. Also the files for other tests.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::tune_tensile::read_yaml;

pub const NAME: &str = "aquavanjaram_Cijk_Alik_Bljk_HHS_BH_UserArgs.yaml";

/// A logic file for f16 TN GEMMs.
#[derive(Clone)]
pub struct LogicFile {
    pub arch: &'static str,
    pub library_type: &'static str,
    pub has_bias: bool,
    /// The side of each solution's square tile.
    pub tiles: Vec<u64>,
    /// M, which N and K equal, and the solution's position.
    pub entries: Vec<(u64, usize)>,
}

impl LogicFile {
    pub fn new(tiles: &[u64], entries: &[(u64, usize)]) -> Self {
        Self {
            arch: "gfx942",
            library_type: "Equality",
            has_bias: false,
            tiles: tiles.to_vec(),
            entries: entries.to_vec(),
        }
    }

    fn problem_type(&self) -> Value {
        json!({
            "Batched": true, "BiasDataTypeList": [], "ComputeDataType": 0, "DataType": 4, "DestDataType": 4,
            "HighPrecisionAccumulate": true, "OperationType": "GEMM", "TransposeA": 1, "TransposeB": 0,
            "UseBias": u8::from(self.has_bias),
        })
    }

    fn solutions(&self, more: Value) -> Vec<Value> {
        let solution = |(index, side): (usize, &u64)| {
            let mut solution = json!({
                "DepthU": 64, "MacroTile0": side, "MacroTile1": side, "SolutionIndex": index,
                "SolutionNameMin": format!("Cijk_MT{side}x{side}x64"), "WorkGroup": [32, 8, 1],
            });
            solution.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            solution
        };
        self.tiles.iter().enumerate().map(solution).collect()
    }

    fn table(&self) -> Vec<Value> {
        self.entries.iter().map(|(m, solution)| json!([[m, m, 1, m], [solution, 0.0]])).collect()
    }

    pub fn list(&self) -> String {
        let spelt_out =
            json!({"GlobalSplitU": 1, "ProblemType": self.problem_type(), "SourceSwap": 1});
        let rest = json!([
            ["Device 0049"],
            self.problem_type(),
            self.solutions(spelt_out),
            [2, 3, 0, 1],
            self.table(),
            null,
            null,
            "DeviceEfficiency",
            self.library_type,
        ]);
        let rest = serde_yaml::to_string(&rest).unwrap();
        format!("- {{MinimumRequiredVersion: 4.33.0}}\n- aquavanjaram\n- {}\n{rest}", self.arch)
    }

    pub fn mapping(&self) -> String {
        serde_yaml::to_string(&json!({
            "MinimumRequiredVersion": "5.0.0", "ScheduleName": "aquavanjaram", "ArchitectureName": self.arch,
            "DeviceNames": ["Device 0049"], "ProblemType": self.problem_type(),
            "DefaultSolution": {"GlobalSplitU": 1, "SourceSwap": true}, "Solutions": self.solutions(json!({})),
            "IndexOrder": [2, 3, 0, 1], "ExactLogic": self.table(), "RangeLogic": null,
            "LibraryType": self.library_type, "PerfMetric": "DeviceEfficiency",
        }))
        .unwrap()
    }
}

/// Each entry's M, with the side of its solution's tile.
pub fn tiles_by_size(text: &str) -> Vec<(u64, u64)> {
    let logic = read_yaml(text);
    let (solutions, table) = match logic.is_array() {
        true => (&logic[5], &logic[7]),
        false => (&logic["Solutions"], &logic["ExactLogic"]),
    };
    let pair = |row: &Value| {
        let solution = &solutions[row[1][0].as_u64().unwrap() as usize];
        assert_eq!(solution["SolutionIndex"], row[1][0]);
        (row[0][0].as_u64().unwrap(), solution["MacroTile0"].as_u64().unwrap())
    };
    table.as_array().unwrap().iter().map(pair).collect()
}

fn sizes(machine: &Sandbox, args: &str) -> Vec<u64> {
    machine
        .plan(&format!("suite {args}"))
        .iter()
        .map(|problem| problem["fields"]["m"].as_u64().unwrap())
        .collect()
}

#[test]
fn logic_is_a_workload_in_either_form_for_one_architecture() {
    let machine = Sandbox::bare();
    let with_bias = LogicFile { has_bias: true, ..LogicFile::new(&[32], &[(100, 0), (200, 0)]) };
    let older = LogicFile { arch: "gfx90a", ..LogicFile::new(&[32], &[(400, 0)]) };
    machine.write("Logic/gfx942/Equality/a.yaml", with_bias.list());
    machine.write("Logic/gfx942/Equality/b.yaml", LogicFile::new(&[32], &[(300, 0)]).mapping());
    machine.write("Logic/gfx90a/Equality/a.yaml", older.list());
    assert_eq!(sizes(&machine, "Logic --arch gfx942"), [100, 200, 300]);
    assert_eq!(sizes(&machine, "Logic --arch gfx90a"), [400]);
    let fields = machine.plan("suite Logic/gfx942/Equality/a.yaml")[0]["fields"].clone();
    assert_eq!(
        json!([fields["transA"], fields["transB"], fields["a_type"], fields["bias_vector"]]),
        json!(["T", "N", "f16_r", true])
    );

    machine.write("bad.yaml", LogicFile::new(&[32], &[(100, 1)]).list());
    machine.perfctl("suite bad.yaml --list").exits(2).logs("takes solution 1, of only 1");
}

#[test]
fn two_revisions_give_the_sizes_whose_solution_changed_whatever_its_index_or_form() {
    let machine = Sandbox::bare();
    let old = LogicFile::new(&[32, 64], &[(100, 0), (200, 1), (300, 1), (400, 0)]);
    // 100 and 200 keep their kernels, 300 has another at the same index, 400 goes and 500 comes.
    let new = LogicFile::new(&[64, 128, 32], &[(100, 2), (200, 0), (300, 1), (500, 0)]);
    machine.write("old/Equality/a.yaml", old.list());
    machine.write("new/Equality/renamed.yaml", new.mapping());
    assert_eq!(sizes(&machine, "new --since-logic old"), [300, 500, 400]);
    machine.perfctl("suite old --since-logic old --list").exits(2).logs("has the same solution");
    machine.perfctl("suite new --since-logic nowhere --list").exits(2).logs("no library logic");
}

#[test]
fn a_fit_learns_what_wins_in_the_logic_that_it_is_given() {
    let machine = Sandbox::bare();
    // Tiles this small never win on sizes this large in real logic.
    let entries: Vec<_> = (0..24).map(|at| (4096 + 96 * at as u64, at)).collect();
    machine.write("logic/a.yaml", LogicFile::new(&[32; 24], &entries).list());
    let fitted = machine.perfctl("tune fit logic -o model.yaml --format json").exits(0).json();
    assert_eq!(json!([fitted["recalled_before"], fitted["recalled"]]), json!([0, 24]));
    let config =
        "tune config --size 4800x4800x4800 --type f16 --transpose TN --arch gfx942 -o out.yaml";
    machine.perfctl(&format!("{config} --model model.yaml --candidates 8")).exits(0);
    assert!(machine.read("out.yaml").contains("[16, 16, 16, 1, 1, 1, 1, 2, 2]"));

    machine.write("model.yaml", "reuse: 1");
    machine.perfctl(&format!("{config} --model model.yaml")).exits(2).logs("needs a number");
    machine.write("few.yaml", LogicFile::new(&[32], &[(4096, 0)]).list());
    machine.perfctl("tune fit few.yaml -o model.yaml").exits(2).logs("a fit needs 20");
}
