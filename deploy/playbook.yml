# Installs a standing agent on each host of an inventory. docs/deploy.md has the whole procedure.
#
#   ansible-playbook -i hosts.ini deploy/playbook.yml \
#     -e discobench_package=$PWD/discobench_0.2.0_amd64.deb -e discobench_credentials=$PWD/lab-credentials
- name: Install discobench's standing agents
  hosts: all
  become: true
  gather_subset: [min]
  vars:
    has_systemd: "{{ ansible_facts.service_mgr == 'systemd' }}"
    package_on_host: /var/cache/discobench/discobench.deb
    credentials_file: "{{ discobench_credentials }}/hosts/{{ inventory_hostname }}.pem"

  tasks:
    - name: Check what was given
      ansible.builtin.assert:
        that:
          - discobench_package is defined and discobench_package is abs and discobench_package is file
          - discobench_credentials is defined and credentials_file is abs and credentials_file is file
        fail_msg: >-
          Give the absolute paths of the .deb, as discobench_package, and of the folder that
          `discobench credentials` made for this inventory, as discobench_credentials.
        quiet: true

    - name: Make the folders
      ansible.builtin.file:
        path: "{{ item }}"
        state: directory
        mode: "0755"
      loop: [/etc/discobench, /etc/sysctl.d, "{{ package_on_host | dirname }}"]

    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ discobench_package }}"
        dest: "{{ package_on_host }}"
        mode: "0644"
      register: package_copy

    - name: Install the package and its libraries
      ansible.builtin.apt:
        deb: "{{ package_on_host }}"
        install_recommends: false
      register: package_install

    # apt passes over a package whose version is installed, though a new build may keep its version.
    - name: Install a new build of the same version
      ansible.builtin.command: dpkg --install {{ package_on_host }}
      when: package_copy is changed and package_install is not changed
      changed_when: true

    - name: Install the host's credentials
      ansible.builtin.copy:
        src: "{{ credentials_file }}"
        dest: /etc/discobench/agent.pem
        mode: "0600"
      diff: false
      notify: Restart the agent

    - name: Set the agent's port
      ansible.builtin.lineinfile:
        path: /etc/default/discobench-agent
        regexp: ^LISTEN=
        line: LISTEN=[::]:{{ discobench_port | default(7380) }}
        create: true
        mode: "0644"
      notify: Restart the agent

    - name: Install the kernel settings
      ansible.builtin.copy:
        src: "{{ playbook_dir }}/60-discobench.conf"
        dest: /etc/sysctl.d/60-discobench.conf
        mode: "0644"
      tags: tuning
      notify: Apply the kernel settings

    - name: Start the agent, now and at every boot
      ansible.builtin.systemd:
        name: discobench-agent
        state: started
        enabled: true
        daemon_reload: true
      when: has_systemd | bool

    - name: Say that nothing starts the agent
      ansible.builtin.debug:
        msg: This host does not run systemd. Start the agent as ExecStart in discobench-agent.service does.
      when: not has_systemd | bool

  handlers:
    - name: Apply the kernel settings
      ansible.builtin.systemd:
        name: systemd-sysctl
        state: restarted
      when: has_systemd | bool

    - name: Restart the agent
      ansible.builtin.systemd:
        name: discobench-agent
        state: restarted
      when: has_systemd | bool
