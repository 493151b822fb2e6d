#include "view/table/processes.h"

#include "base/log.h"
#include "quantity/cell.h"
#include "view/table/totals.h"
#include "view/table/trial_cells.h"

struct writing {
	const struct host *host;
	bool is_json, has_trials;
	FILE *out;
	struct buffer line;
};

static void put_known(struct writing *writing, const char *name, bool is_known, double value)
{
	cell_put_number(&writing->line, writing->is_json, name, is_known ? value : NAN);
}

static void write_process(void *context, const struct account_process *process)
{
	struct writing *writing = context;
	const struct host *host = writing->host;
	const struct account *account = &host->accounts.at[process->account];
	const struct event_process *told = &process->told;

	totals_start_line(&writing->line, writing->is_json,
			  writing->has_trials ? host->trial : NULL);
	cell_put_text(&writing->line, writing->is_json, "host", host->name);
	put_known(writing, "pid", told->pid > 0, (double)told->pid);
	put_known(writing, "parent", told->parent > 0, (double)told->parent);
	cell_put_text(&writing->line, writing->is_json, "owner", owner_labels[account->owner]);
	cell_put_text(&writing->line, writing->is_json, "name", account->name);
	put_known(writing, "begin_s", told->begin_ns >= 0,
		  seconds_of(told->begin_ns - host->origin_ns));
	put_known(writing, "end_s", told->end_ns >= 0, seconds_of(told->end_ns - host->origin_ns));
	put_known(writing, "status", told->status != NO_STATUS, (double)told->status);
	put_known(writing, "cpu_s", true, seconds_of(told->user_ns + told->system_ns));
	put_known(writing, "user_s", true, seconds_of(told->user_ns));
	put_known(writing, "system_s", true, seconds_of(told->system_ns));
	put_known(writing, "max_rss_bytes", told->max_rss_bytes > 0, (double)told->max_rss_bytes);
	put_known(writing, "read_bytes", true, (double)told->read_bytes);
	put_known(writing, "write_bytes", true, (double)told->write_bytes);
	cell_put_text(&writing->line, writing->is_json, "arguments",
		      process->arguments < 0 ? ""
					     : host->accounts.arguments.at[process->arguments]);
	cell_write_line(&writing->line, writing->is_json, writing->out);
}

int processes_write(const struct dataset *dataset, bool is_json, FILE *out)
{
	struct writing writing = {.is_json = is_json, dataset->has_trials, out, {0}};

	if (!is_json) {
		trial_cells_write_headings(trial_cells_any(dataset), out);
		fputs("host,pid,parent,owner,name,begin_s,end_s,status,cpu_s,user_s,system_s,"
		      "max_rss_bytes,read_bytes,write_bytes,arguments\n",
		      out);
	}
	ARRAY_EACH (host, dataset->hosts) {
		writing.host = *host;
		accounts_each_process(&(*host)->accounts, write_process, &writing);
		if ((*host)->accounts.processes.count == 0)
			log_line("%s has no processes, since %s", (*host)->path,
				 json_string_value(json_object_get((*host)->manifest, "no_tasks"))
					 ?: "they were not recorded");
	}
	buffer_free(&writing.line);
	fflush(out);
	return cell_check_output(out);
}
