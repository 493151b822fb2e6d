# make-rpm stages the files, and defines version, date, maintainer, stage and agent.
%global debug_package %{nil}
%global _build_id_links none
# The files come stripped and compressed.
%global __os_install_post %{nil}
%global unit lockstep-recorder.service

Name: lockstep
Version: %{version}
Release: 1
Summary: Makes monitoring tools sample at the same instants
License: LicenseRef-None
Group: System/Monitoring
Packager: %{maintainer}
Recommends: procps-ng, sysstat
Suggests: perf, ipmitool

%description
lockstep pauses unmodified tools such as vmstat, iostat and perf across their
own deadlines, and resumes them so that their samples land on shared instants.
It records what they print and gives one table with a row for each instant.

The program is linked statically. The package includes a flight recorder
service, which is not enabled.

%if 0%{?agent}
%package pcp-agent
Summary: Gives a live run of lockstep to Performance Co-Pilot
Group: System/Monitoring
Requires: pcp

%description pcp-agent
An agent that serves the latest row and the events of a live lockstep run.
It is not added to the configuration of PCP; the manual of lockstep says how.
%endif

%prep

%build

%install
cp -a "%{stage}/." "%{buildroot}"

%check
"%{buildroot}/usr/bin/lockstep" --version

# A recorder that is running goes on with the new binary.
%post
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || :
	[ "$1" -eq 1 ] || systemctl try-restart %{unit} || :
fi

%preun
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then
	systemctl disable --now %{unit} || :
fi

%postun
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || :
fi

%files
/usr/bin/lockstep
/usr/lib/systemd/system/%{unit}
/usr/share/bash-completion/completions/lockstep
/usr/share/man/man[15]/lockstep*
%doc /usr/share/doc/lockstep
%license /usr/share/licenses/lockstep
%dir /etc/lockstep
%config(noreplace) /etc/lockstep/recorder.ini

%if 0%{?agent}
%files pcp-agent
/var/lib/pcp/pmdas/lockstep
%doc /usr/share/doc/lockstep-pcp-agent
%endif

%changelog
* %{date} %{maintainer} - %{version}-1
- Built from the lockstep %{version} sources, whose git log lists the changes.
