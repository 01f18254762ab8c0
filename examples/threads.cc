// SPDX-License-Identifier: MIT
/* One region measured by four threads, from C++. Usage: threads [json|csv] */
#include <el0pmu.h>
#include <err.h>

#include <map>
#include <string>
#include <thread>
#include <vector>

/* Measures the scope that holds it. */
class Measure {
	el0pmu_region *region;
	el0pmu_span span;

public:
	explicit Measure(el0pmu_region *r) : region(r) { el0pmu_region_begin(region, &span); }
	~Measure() { el0pmu_region_end(region, &span); }
	Measure(const Measure &) = delete;
};

static void fill_map(el0pmu_region *insert)
{
	std::map<int, int> squares;

	for (int i = 0; i < 1000; i++) {
		Measure scope(insert);

		squares[i] = i * i;
	}
}

int main(int argc, char **argv)
{
	std::string format = argc > 1 ? argv[1] : "";
	std::vector<std::thread> threads;
	el0pmu_profile *profile;
	el0pmu_region *insert;

	if (el0pmu_profile_open(&profile, "cycles", EL0PMU_WATCH_SCHED) ||
	    el0pmu_region_get(profile, "std::map insert", &insert))
		errx(1, "%s", el0pmu_error());

	for (int i = 0; i < 4; i++)
		threads.emplace_back(fill_map, insert);
	for (auto &thread : threads)
		thread.join();

	if (el0pmu_profile_report(profile, stdout, format == "json" ? EL0PMU_JSON :
						   format == "csv" ? EL0PMU_CSV : EL0PMU_TABLE))
		errx(1, "%s", el0pmu_error());
	el0pmu_profile_close(profile);
}
