// Every warning, override and skip, with its words. The combinations of keys that are skipped or refused are
// in manager/points/refusal_table.cpp. After a change, `discobench schema notices` writes docs/notices.md
// again.
#pragma once

#include <array>
#include <string_view>

#include "proto/results.pb.h"

namespace discobench {

struct NoticeKind {
  std::string_view code;     // Stored results and users' scripts have it, so it never changes
  std::string_view subject;  // The heading that the manual lists it under
  v1::Notice::Severity severity;
  std::string_view wording;  // wording.hpp describes its fields
  std::string_view remark;   // For the manual, where others supply the words
};

namespace catalogue {

inline constexpr std::string_view of_campaign = "A campaign";
inline constexpr std::string_view of_point = "A point";
inline constexpr std::string_view of_run = "A run";
inline constexpr std::string_view of_comparison = "A comparison";
inline constexpr std::string_view of_capture = "A capture";

inline constexpr auto overriding = v1::Notice::SEVERITY_OVERRIDE;
inline constexpr auto caveat = v1::Notice::SEVERITY_CAVEAT;
inline constexpr auto warning = v1::Notice::SEVERITY_WARNING;
inline constexpr auto disturbance = v1::Notice::SEVERITY_DISTURBANCE;
inline constexpr auto skip = v1::Notice::SEVERITY_SKIP;

/// The warnings that have a size are merged in this order.
inline constexpr auto kinds = std::to_array<NoticeKind>({
    {"loopback-lab", of_campaign, warning, "{cause}, so the lab is one host on loopback. For 7 hosts, {fix}"},
    {"same-builds", of_campaign, warning,
     "{middleware} and {other} loaded the same builds of {vendor} {version} and of OpenSSL"},
    {"builds-differ", of_campaign, warning,
     "{middleware} loads other builds of its libraries on {host} (version {version}) than on {first_host}"},
    {"key-left-out", of_campaign, warning,
     "the key {key} does not apply to the {test} test, and is left out"},
    {"key-unused", of_campaign, warning,
     "the key {key} is left out, since no point has a `{other}` that it applies to"},
    {"start-uncertain", of_campaign, warning,
     "{hosts}: its start may be off by {error_s:seconds}, half of its round trip to the manager"},
    {"shared-machine", of_campaign, caveat,
     "{hosts}: these hosts share one machine, and so its CPUs and memory"},
    {"same-machine-id", of_campaign, warning,
     "{hosts}: these hosts have the same /etc/machine-id, so {middleware} takes them for one host, and can "
     "stall between them"},
    {"busy-host", of_campaign, warning, "{hosts}: other work takes more than {percent}% of the CPU"},

    {"library-override", of_point, overriding, "{change}",
     "A test application departs from the QoS file or from its library's defaults, and says how"},
    {"governance-mended", of_point, overriding, "{change}",
     "A governance file is not as the libraries need it, and is mended"},
    {"one-host", of_point, overriding, "all participants run on one host, since the QoS has {setting}"},
    {"port-spacing", of_point, overriding,
     "domains are {gain} ports apart, not {usual_gain}, to fit them below the ephemeral ports"},
    {"ceiling-kept", of_point, overriding, "{ceiling}: `participant_ids: auto` leaves that ceiling in place"},
    {"ceiling-raised", of_point, overriding,
     "{ceiling}: assigned ids raise that ceiling, which your own system would hit"},
    {"assigned-ids", of_point, overriding, "participant ids and ports are assigned by the plan"},
    {"automatic-ids", of_point, overriding,
     "`participant_ids` is auto for all, since an app takes any port that is free"},
    {"fewer-ports-probed", of_point, overriding,
     "announcements go only to the ports in use; your own system announces to {ports} ports of each peer, "
     "and sends more: `participant_ids: auto` measures that"},
    {"shared-processes", of_point, overriding,
     "participants share processes, with the library's in-process short cut {short_cut}: bytes, CPU time and "
     "memory are those of a whole process"},
    {"tcp-bytes", of_point, overriding,
     "over TCP, a participant's bytes leave out acknowledgements and retransmissions{probe:?, and include "
     "the probe's}: `network_bytes` is the figure to compare with UDP"},
    {"servers-first", of_point, overriding,
     "the servers start {lead_s} s ahead of the participants, as real ones run already"},
    {"servers-for-app", of_point, overriding,
     "discobench runs the servers on {vendor} {version}, and tells the app of them in ROS_DISCOVERY_SERVER"},
    {"one-address", of_point, overriding, "traffic is bound to one address of the lab's interface"},
    {"list-completed", of_point, overriding,
     "`discovery: unicast` gives each participant a list of all hosts, and the file lists {listed}"},
    {"topology-keys-unused", of_point, overriding,
     "these keys of {file} change nothing that is measured: {keys}"},
    {"joiners-listed", of_point, overriding,
     "the peer lists hold the late joiners from the start, so the others announce to them, and send more, "
     "before anyone joins"},
    {"idle-rounded", of_point, overriding,
     "the idle time is rounded up to {idle_s} s, in whole periods of the announcements"},
    {"priority-for-crowd", of_point, overriding,
     "participants run at a lower priority than other programs, since so many share a machine"},
    {"wired-group", of_point, overriding,
     "the group {group} is on a cable, since it has a `link_rate` and no `wifi` of its own"},
    {"priority-for-links", of_point, overriding,
     "participants run at a lower priority than other programs, so that the links keep time"},
    {"domain-in-file", of_point, overriding,
     "{file} names domain {named_domain}, and its settings are measured in domain {domain}"},
    {"tap-protects", of_point, overriding,
     "discobench's wire tap, not {vendor}, does the {work} with the pre-shared key"},
    {"probe-ends", of_point, overriding,
     "the probe runs between participants on {hosts}, which no step ends; the discovery of its four "
     "endpoints, and its CPU time, are in the figures"},
    {"batch-too-small", of_point, overriding,
     "a batch has no room for two samples, so each is sent on its own"},
    {"application-batches", of_point, overriding,
     "{vendor} has no batching: the application packs each batch into one DDS sample, of one instance"},
    {"completion-by-wire", of_point, caveat,
     "completion is read from the wire: it is the arrival of the last announcement, and not the library's "
     "last match"},
    {"shared-memory-unseen", of_point, caveat,
     "the participants' bytes and packets leave out what goes through shared memory{altered:?, which `loss` "
     "and a pre-shared key do not reach either}"},
    {"modelled-handshakes", of_point, caveat,
     "a modelled secure time can be a second off, as a real lab may resend other handshakes than the model"},
    {"waits-by-wire", of_point, caveat,
     "the wire does not show when each peer was matched, so times count from the last robot that is switched "
     "on, and `robot_ready_time_s` is empty"},
    {"matches-cut", of_point, warning,
     "this layout cuts {matches} matches, so a run is complete without them: {topics}",
     "See [what a layout cuts](layouts.md#what-a-layout-cuts)"},
    {"no-path-for-data", of_point, warning, "some matches will be made and carry no data, since {evidence}"},
    {"data-past-link", of_point, warning,
     "the data alone is {needed_mbit:rounded} Mbit/s on {link}, which carries {link_mbit:rounded} Mbit/s of "
     "payload, so samples "
     "will be late or lost, and discovery slow"},
    {"key-misses-app", of_point, warning, "`{key}` does not reach the app {app}, which has its own settings"},
    {"short-idle", of_point, warning,
     "`idle` is shorter than `announcement_period`, so the idle rates depend on whether an announcement "
     "falls within it: make it several periods long"},
    {"long-lease", of_point, warning,
     "`qos: benchmark` has a lease of 200 s, and no crash or outage is noticed sooner: for your own "
     "system's, leave `qos` out, or give your QoS file or `lease`"},
    {"links-unused", of_point, warning,
     "all participants are on one host, so none of their traffic crosses a link"},
    {"unpinned-latency", of_point, warning,
     "both sides share one machine, where the latency depends on which cores the kernel gives them: "
     "`pin_cpu: true` fixes those"},
    {"step-hits-server", of_point, warning,
     "`{step}` hits a discovery server too, which stands on the same host: `servers_on` moves it"},
    {"stagger-uses-budget", of_point, warning,
     "the first participants wait for the last, so `stagger` alone uses up the search's budget at "
     "{participants:whole} participants"},
    {"stall-expected", of_point, warning, "{cause:?}{evidence}, so expect a stall"},
    {"past-the-lab", of_point, skip, "past what the lab's memory, threads or descriptors allow"},

    {"emulated-times", of_run, caveat, "the times are emulated: they are on the participants' slowed clocks"},
    {"modelled-times", of_run, caveat,
     "the times are modelled: they are a prediction for hosts with the stated cores"},
    {"captured", of_run, caveat, "packets were captured, which takes CPU time from the participants"},
    {"kernel-drops", of_run, warning,
     "the kernel dropped {dropped:#datagram} ({percent:rounded}%), most on {host}, where receive buffers had "
     "{buffer_bytes:bytes}"},
    {"cpu-quota", of_run, disturbance,
     "a CPU quota{cores:? of $ cores} throttled the participants on {host} for {throttled_s:seconds} of core "
     "time within {span_s:seconds}"},
    {"other-load", of_run, disturbance,
     "other programs took {percent:whole}% of the CPU on the machine of {host}"},
    {"link-drops", of_run, warning,
     "full queues on the links dropped {dropped:#frame} where {sent} were sent, most at {host}"},
    {"library-fault", of_run, warning, "{fault}, by the log of {participants:#participant}"},
    {"late-links", of_run, disturbance,
     "the lab delivered frames {late_s:seconds} late on average, on top of the links' {transit_s:seconds}"},
    {"saturated-cpu", of_run, warning, "a host's CPU was saturated, so the times measure the host too"},
    {"small-buffer", of_run, warning,
     "the kernel granted a {direction} buffer of {granted_bytes} bytes where {asked_bytes} were asked for: "
     "raise net.core.{setting}"},
    {"uncertain-clocks", of_run, warning,
     "the hosts' clocks are known to no better than a tenth of the time"},
    {"below-resolution", of_run, warning,
     "the time is under ten slices of the model's clock, within each of which a host is as fast as this "
     "machine, so it may be too short"},
    {"full-link", of_run, warning,
     "{link} was at least 80% busy, so it is a bottleneck: see `export --per host --format text`"},
    {"full-cores", of_run, warning,
     "a host's modelled cores were at least 80% busy, so they are a bottleneck: see `export --per host`"},
    {"late-start", of_run, warning, "some participants started late by over a tenth of the time"},
    {"matches-lost", of_run, warning, "some participants lost peers or matches that they had found"},
    {"peers-unfound", of_run, warning,
     "all endpoints matched, but some participants never found all the others"},
    {"launched-left", of_run, warning,
     "launchers started {count:#participant} that left of their own accord, and that have no time"},
    {"launchers-differ", of_run, warning,
     "one launcher started {fewest:#participant} and another {most}: if they should be alike, raise "
     "`quiet_time`"},
    {"no-free-port", of_run, warning, "some participants found no free port"},
    {"datagrams-rejected", of_run, warning, "some datagrams were rejected under the pre-shared key"},
    {"other-key-agreement", of_run, warning, "handshakes used the key agreement {key_agreement}"},
    {"totals-withheld", of_run, warning,
     "the _total figures and the servers' are left out: a host was too busy to end them at the last "
     "completion"},
    {"steps-withheld", of_run, warning,
     "the steps' times and matches are left out: the library did not say whom some matches were with"},
    {"probe-unanswered", of_run, warning, "the run was over before the probe had an answer"},
    {"late-step", of_run, warning,
     "a step's action or return came late by over a tenth of its time: see `lateness_s` in `export --per "
     "step`"},
    {"others-lost-matches", of_run, warning,
     "in a step, participants that it did not touch lost matches with each other"},
    {"memory-growing", of_run, warning, "memory kept growing over the cycles of `{step}`"},
    {"no-samples", of_run, warning, "no measured sample arrived"},
    {"samples-lost", of_run, warning, "the library lost samples, though it was to deliver all"},
    {"samples-overwritten", of_run, warning,
     "samples were overwritten in the history before they were delivered"},
    {"samples-repeated", of_run, warning, "the library delivered some samples more than once"},
    {"short-measurement", of_run, warning,
     "under 50 ms were measured, so the rate is that of a burst, and not a steady one"},
    {"uncoded", of_run, warning, "{sentence}",
     "A warning or an override in results of format 1, which hold only its sentence"},
    {"series-stopped", of_run, skip, "`stop_after` ended the series at {size}, after {runs:#incomplete run}"},
    {"udp-memory-shared", of_run, skip,
     "this machine ran out of its memory for UDP and dropped {dropped:#datagram} that separate hosts would "
     "have "
     "room for, so the run gives no figures"},
    {"tcp-outwaited", of_run, skip,
     "at a slowdown of {slowdown}, TCP had to wait longer than the kernel's timers allow, so the run gives "
     "no figures"},

    {"labs-differ", of_comparison, warning,
     "the labs differ{aspect:? in $}: {base} in the base, {new} in the new"},
    {"version-differs", of_comparison, warning,
     "discobench's version differs: {base} in the base, {new} in the new"},
    {"method-differs", of_comparison, warning,
     "the revision of discobench's method differs (docs/results.md): {base} in the base, {new} in the new"},
    {"key-differs", of_comparison, warning, "{key} differs: {base} in the base, {new} in the new"},
    {"library-differs", of_comparison, warning,
     "the library{group:? of the group $} differs: {base} in the base, {new} in the new"},
    {"openssl-differs", of_comparison, warning, "OpenSSL differs: {base} in the base, {new} in the new"},
    {"variable-differs", of_comparison, warning,
     "the variable {name} differs: {base} in the base, {new} in the new"},
    {"file-differs", of_comparison, warning, "the text of {file} differs"},
    {"override-differs", of_comparison, warning, "an override is only in the {side}: {override}"},
    {"points-unpaired", of_comparison, warning, "{count:#point} only in the {side}: {points}"},
    {"points-skipped", of_comparison, warning, "{count:#point} skipped on both sides: {points}"},
    {"runs-stalled", of_comparison, warning,
     "{stalled} of {runs:#run} stalled ({causes}), and only times and stalls take account of them"},

    {"capture-damaged", of_capture, warning,
     "{file} is cut off or damaged after {packets:#packet}, which are counted ({fault})"},
    {"separate-systems", of_capture, warning,
     "no participant lives on from one file into the next, and all are counted as one system: if these are "
     "separate runs, give one run's files at a time"},
    {"capture-began-late", of_capture, warning,
     "the capture began late, after the discovery of {count:#participant}: start it before the programs"},
    {"discovery-not-captured", of_capture, warning,
     "the capture lacks the discovery of {count:#participant}, as it began late, lost packets, or saw only "
     "one side: a host sees little of what passes between others, so capture on each, with `-i any`"},
    {"host-unseen", of_capture, caveat,
     "the capture lacks what passed within the hosts of {count:#participant}, whose times take a neighbour's "
     "announcement to have arrived when it was first sent to another host"},
    {"discovery-encrypted", of_capture, warning,
     "discovery may be encrypted, since the capture has encrypted traffic of {count:#participant}: endpoints "
     "and discovery times may be hidden"},
    {"endpoints-unknown", of_capture, warning,
     "some endpoints of {count:#participant} are unknown, so there may be more topics and matches"},
    {"one-side-missing", of_capture, warning,
     "one side is missing: datagrams go to {count:#participant} from which none was captured"},
    {"packets-cut-short", of_capture, warning,
     "the capture cut short {count:#packet}, whose sizes count and whose ends are unread: capture with `-s "
     "0`"},
    {"fragments-missing", of_capture, warning,
     "IP fragments are missing from {count:#datagram}, whose sizes count and whose ends are unread: a filter "
     "by port drops fragments, and `udp` does not"},
    {"possible-copies", of_capture, warning,
     "the capture may hold further copies of {count:#datagram}, which have no IP id and count as sent: "
     "capture on one interface"},
    {"interfaces-unread", of_capture, warning,
     "{file} has {packets:#packet} from interfaces whose link type cannot be read, which are left out"},
    {"matches-uncounted", of_capture, warning,
     "the endpoints of {count:#topic} differ in too many ways to compare them all, so their matches are "
     "unknown"},
    {"past-limit", of_capture, warning,
     "the limit of 20,000 participants or 200,000 endpoints is reached, so {participants:#participant} and "
     "{endpoints:#endpoint} are only counted"},
    {"frames-dropped", of_capture, warning,
     "the kernel dropped {count:#frame} before the watch could read them, so figures may be low and problems "
     "false"},
    {"interface-down", of_capture, warning,
     "{interface} is down or gone, and the watch waits for it; leases stand still until then"},
    {"saving-stopped", of_capture, warning, "the last capture was not saved, and the watch goes on: {cause}"},
});

}  // namespace catalogue
}  // namespace discobench
