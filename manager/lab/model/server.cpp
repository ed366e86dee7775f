#include "manager/lab/model/server.hpp"

#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <unistd.h>

#include "manager/lab/model/keeper.hpp"
#include "manager/lab/network/local_names.hpp"

namespace discobench {

void serve_manager(Fabric& fabric, std::span<const pid_t> agents) {
  std::optional<Keeper> run;
  google::protobuf::io::FileInputStream input(STDIN_FILENO);
  for (v1::LabRequest request;
       google::protobuf::util::ParseDelimitedFromZeroCopyStream(&request, &input, nullptr); request.Clear()) {
    v1::LabAnswer said;
    try {
      if (request.has_open()) {
        if (run) {
          run->clear();
        }
        run.emplace(fabric, request.open(),
                    std::vector(agents.begin(), agents.begin() + request.open().hosts_size()));
        said.set_page(run->page_path());
      } else {
        run.value().answer(request, said);
      }
    } catch (const std::exception& error) {
      said.set_failure(error.what());
    }
    google::protobuf::util::SerializeDelimitedToFileDescriptor(said, lab_answers_fd);
  }
}

}  // namespace discobench
