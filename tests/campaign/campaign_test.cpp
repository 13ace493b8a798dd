#include <atomic>
#include <set>

#include "hteflow/base/parallel.hpp"
#include "hteflow/base/random.hpp"
#include "hteflow/campaign/lease.hpp"
#include "hteflow/campaign/packing.hpp"
#include "support/support.hpp"

namespace hteflow::campaign {
namespace {

void expect_sound(const Pack& pack, const std::vector<ReadyTask>& tasks) {
  for (const auto id : pack.tasks) {
    const ReadyTask& task = tasks[id];
    EXPECT_EQ(pack.resources.cores, task.outside && task.atoms >= 64 ? 8 : 1);
    EXPECT_TRUE(!task.suspect || pack.tasks.size() == 1);
    EXPECT_EQ(pack.seated, task.seats > 0);
  }
  EXPECT_TRUE(pack.expected_s <= 600 || pack.tasks.size() == 1);
  EXPECT_LE(pack.resources.minutes, 240);
  EXPECT_GT(static_cast<double>(pack.resources.minutes) * 60, pack.expected_s);
}

TEST(Packer, KeepsEveryLimitAndPlacesNoTaskTwice) {
  Settings settings(executors::ResourceTable::keys());
  settings.set("executor.cores_from_atoms={64: 8}");
  const executors::ResourceTable table(settings);
  Random random(3);
  for (int trial = 0; trial < 100; ++trial) {
    const int room = 1 + static_cast<int>(random.below(40));
    Packer packer(table, {.pack_seconds = 600}, {room, 1});
    std::vector<ReadyTask> tasks;
    do {
      tasks.push_back({std::ssize(tasks), random.below(2) == 0, std::exp(random.uniform(0, 7)),
                       static_cast<int>(random.below(128)), random.below(5) == 0 ? 3 : 0,
                       random.below(20) == 0});
    } while (packer.add(tasks.back()));
    const std::vector<Pack> packs = packer.finish();
    EXPECT_EQ(std::ssize(packs), room);
    EXPECT_LE(std::ranges::count_if(packs, &Pack::seated), 2);
    std::multiset<std::int64_t> placed;
    for (const Pack& pack : packs) {
      expect_sound(pack, tasks);
      placed.insert(pack.tasks.begin(), pack.tasks.end());
    }
    tasks.pop_back();
    for (const ReadyTask& task : tasks) {
      EXPECT_TRUE(placed.count(task.id) == 1 || (!placed.contains(task.id) && task.seats > 0));
    }
  }
}

TEST(Lease, HasOneHolderAtATime) {
  const test::TempDir dir;
  std::atomic<int> holders = 0;
  std::atomic<int> turns = 0;
  parallel_for(400, 8, [&](std::size_t) {
    try {
      const Lease lease(dir.path());
      EXPECT_EQ(++holders, 1);
      std::this_thread::yield();
      lease.verify();
      ++turns;
      --holders;
    } catch (const Lease::Taken& taken) {
      EXPECT_THAT(taken.what(), testing::HasSubstr("is held by"));
    }
  });
  EXPECT_GT(turns, 0);
  EXPECT_FALSE(Lease::holder(dir.path()));
}

TEST(Lease, AHolderThatWasReplacedMayNotCommit) {
  const test::TempDir dir;
  const Lease lease(dir.path());
  dir.write("lease/2", "");
  EXPECT_THROW(lease.verify(), Lease::Taken);
}

}  // namespace
}  // namespace hteflow::campaign
