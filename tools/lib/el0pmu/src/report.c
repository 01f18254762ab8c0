// SPDX-License-Identifier: MIT
/* Writing a profile's report. */
#include "summary.h"

int el0pmu_profile_report(struct el0pmu_profile *profile, FILE *out, enum el0pmu_format format)
{
	struct el0pmu_summary summary;
	int err;

	if (!profile)
		return el0pmu_fail_null_profile();
	if (!out)
		return el0pmu_fail(EINVAL, "the report's stream is NULL; fopen() may have failed");
	if ((unsigned int)format > EL0PMU_CSV_TREE)
		return el0pmu_fail(EINVAL, "unknown report format %d", format);

	err = el0pmu_summary_make(&summary, profile);
	if (!err && format == EL0PMU_TABLE)
		el0pmu_put_table(&summary, out);
	else if (!err && format == EL0PMU_JSON)
		el0pmu_put_json_report(&summary, out);
	else if (!err)
		el0pmu_put_csv_report(&summary, out, format == EL0PMU_CSV_TREE);
	el0pmu_summary_free(&summary);
	if (!err && (fflush(out) || ferror(out)))
		err = el0pmu_fail(errno ?: EIO, "cannot write the report: %m");
	return err;
}
