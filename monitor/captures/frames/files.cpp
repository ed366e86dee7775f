#include "monitor/captures/frames/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pcap/pcap.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <queue>
#include <set>
#include <tuple>

#include "common/error.hpp"
#include "common/text.hpp"
#include "monitor/captures/frames/pcapng.hpp"

namespace discobench::captures {
namespace {

/// Beyond this many, each file is open only from its first frame's turn on.
constexpr std::size_t most_kept_open = 32;

/// zlib passes a plain file through, and unpacks one that `tcpdump -z gzip` left.
FILE* open_stream(const std::string& path) {
  gzFile packed = path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe");
  if (packed == nullptr) {
    throw bad_input("cannot read " + quote(path) + ": " + errno_text(errno));
  }
  const cookie_io_functions_t calls{.read = [](void* file, char* buffer, std::size_t size) -> ssize_t {
                                      return gzread(static_cast<gzFile>(file), buffer,
                                                    static_cast<unsigned>(size));
                                    },
                                    .close = [](void* file) { return gzclose(static_cast<gzFile>(file)); }};
  return fopencookie(packed, "r", calls);
}

class CaptureFile {
 public:
  explicit CaptureFile(std::string path) : path_(std::move(path)) {}

  /// Opens it if need be. False at its end.
  bool advance(Notices& faults) {
    if (!is_open()) {
      open();
    }
    std::string fault;
    if (handle_ ? next_of_pcap(fault) : next_of_pcapng(fault)) {
      ++frames_;
      return true;
    }
    if (!fault.empty()) {
      faults.push_back(notice("capture-damaged", printable(path_), frames_, printable(fault)));
    }
    if (blocks_.frames_unread > 0) {
      faults.push_back(notice("interfaces-unread", printable(path_), blocks_.frames_unread));
    }
    close();
    return false;
  }

  void close() {
    handle_.reset();
    stream_.reset();
    blocks_ = {};
    frames_ = 0;
  }
  [[nodiscard]] bool is_open() const { return handle_ || stream_; }

  Frame frame;

 private:
  [[nodiscard]] Error no_capture(const std::string& why) const {
    return bad_input({path_}, "this is no capture (" + printable(why) + ")",
                     "give a pcap or pcapng file, as `tcpdump -w` and Wireshark write them");
  }

  [[nodiscard]] Error unreadable(int link_type) const {
    return bad_input({path_},
                     fmt::format("its link type, {}, is not one that can be read",
                                 pcap_datalink_val_to_description_or_dlt(link_type)),
                     "capture on an interface of a host, or with `-i any`, and not in monitor mode");
  }

  void open() {
    if (std::filesystem::is_directory(path_)) {
      throw bad_input({path_}, "this is a folder", "name its files, as in DIR/captures/run1-*.pcap");
    }
    stream_.reset(open_stream(path_));
    if (std::ungetc(std::fgetc(stream_.get()), stream_.get()) == PcapngReader::first_byte) {
      return;
    }
    std::array<char, PCAP_ERRBUF_SIZE> problem{};
    handle_.reset(
        pcap_fopen_offline_with_tstamp_precision(stream_.get(), PCAP_TSTAMP_PRECISION_NANO, problem.data()));
    if (!handle_) {
      throw no_capture(problem.data());
    }
    std::ignore = stream_.release();  // libpcap closes it
    const std::optional<LinkType> link = link_type_of(pcap_datalink(handle_.get()));
    if (!link) {
      throw unreadable(pcap_datalink(handle_.get()));
    }
    frame.link = *link;
  }

  bool next_of_pcap(std::string& fault) {
    pcap_pkthdr* header = nullptr;
    const u_char* bytes = nullptr;
    if (const int result = pcap_next_ex(handle_.get(), &header, &bytes); result != 1) {
      fault = result == PCAP_ERROR ? pcap_geterr(handle_.get()) : "";
      return false;
    }
    frame.at_ns = (std::clamp<std::int64_t>(header->ts.tv_sec, 0, latest_s) * second_ns) +
                  std::clamp<std::int64_t>(header->ts.tv_usec, 0, second_ns);
    frame.bytes = {bytes, header->caplen};
    return true;
  }

  bool next_of_pcapng(std::string& fault) {
    if (blocks_.next(stream_.get(), frame)) {
      return true;
    }
    if (!blocks_.has_begun) {
      throw no_capture(blocks_.fault);
    }
    if (frames_ == 0 && blocks_.frames_unread > 0) {
      throw unreadable(blocks_.unread_link_type);
    }
    fault = blocks_.fault;
    return false;
  }

  std::string path_;
  std::unique_ptr<pcap_t, void (*)(pcap_t*)> handle_{nullptr, pcap_close};
  std::unique_ptr<FILE, int (*)(FILE*)> stream_{nullptr, std::fclose};  // Of pcapng
  PcapngReader blocks_;
  std::uint64_t frames_ = 0;
};

}  // namespace

Notices read_frames(const std::vector<std::string>& files, const std::function<void(const Frame&)>& take) {
  Notices faults;
  std::deque<CaptureFile> all;
  // Of two frames at one instant, that of the file which began earlier comes first.
  using Turn = std::tuple<std::int64_t, std::int64_t, std::size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (const std::string& path : files) {
    if (CaptureFile& file = all.emplace_back(path); file.advance(faults)) {
      turns.emplace(file.frame.at_ns, file.frame.at_ns, all.size() - 1);
      if (turns.size() > most_kept_open && std::filesystem::is_regular_file(path)) {
        file.close();
      }
    }
  }
  std::set<std::size_t> sources;  // Those in use, from 1. A rotated file takes over that of the one before
  while (!turns.empty()) {
    const auto [at_ns, began_ns, place] = turns.top();
    turns.pop();
    CaptureFile& file = all[place];
    file.frame.after_all_others = sources.empty() || (file.frame.after_all_others && at_ns == began_ns);
    for (std::size_t source = 1; file.frame.source == 0; ++source) {
      file.frame.source = sources.insert(source).second ? source : 0;
    }
    if (file.is_open()) {
      take(file.frame);
    }
    if (file.advance(faults)) {
      turns.emplace(file.frame.at_ns, began_ns, place);
    } else {
      sources.erase(file.frame.source);
    }
  }
  return faults;
}

}  // namespace discobench::captures
